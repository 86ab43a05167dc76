"""People who use the real bot process through the stand-in."""

import os
import subprocess
import time
from itertools import count

from emitters.telegram import settings
from tests.sandbox import WORDS_ONLY, eventually
from tests.telegram_stand_in import BOT, TOKEN, BotApi


def account(number, username, *, is_bot=False):
    return {"id": number, "is_bot": is_bot, "first_name": username.title(), "username": username}


OWNER, GUEST, STRANGER = account(11, "owner"), account(22, "guest"), account(33, "stranger")
AGENT = account(44, "deploy_bot", is_bot=True)
GROUP = {"id": -1001234567890, "type": "supergroup", "title": "Team"}


class Phone:
    def __init__(self, box):
        self.box = box
        self.api = BotApi()
        self.log = box.folder / "bot.log"
        self.process = None
        self._presses = count(1)
        box.configure(f'{WORDS_ONLY}[telegram]\napi_url = "{self.api.url}"\n')
        box.env["no_proxy"] = "127.0.0.1"

    def pair(self):
        settings.save_token(self.box.home, TOKEN)
        with settings.changing(self.box.home) as changed:
            changed.bot, changed.owner, changed.owner_name = BOT["username"], "11", "@owner"

    def allow(self, who, project=None):
        with settings.changing(self.box.home) as changed:
            changed.allow(str(who["id"]), project=project)

    def start(self, *options):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                ["engram", "telegram", *options], stderr=log, env=os.environ | self.box.env
            )

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def close(self):
        self.kill()
        self.api.close()

    def message(self, text, sender=OWNER, chat=None, topic=None, **fields):
        message = {
            "message_id": next(self.api.message_ids),
            "date": int(time.time()),
            "from": sender,
            "chat": chat or {"id": sender["id"], "type": "private"},
        }
        if topic:
            created = {"forum_topic_created": {"name": "A topic", "icon_color": 0}}
            opening = message | {"message_id": topic} | created
            message |= {"is_topic_message": True, "message_thread_id": topic}
            message["reply_to_message"] = opening
        return message | ({"text": text} if text else {}) | fields

    def exchange(self, **update):
        """All that the bot sends for an update. It works in order, so a later /help ends that."""
        before = len(self.api.sent)
        self.api.push(**update)
        fence = self.message("/help")
        self.api.push(message=fence)

        def fences():
            quoted = (each.get("reply_parameters", {}).get("message_id") for each in self.api.sent)
            return [at for at, each in enumerate(quoted) if each == fence["message_id"]]

        return self.api.sent[before : eventually(fences)[0]]

    def send(self, text, *where, **fields):
        self.last = self.message(text, *where, **fields)
        return self.exchange(message=self.last)

    def say(self, text, *where, **fields):
        return said(self.send(text, *where, **fields))

    def edit(self, message, text):
        return self.exchange(edited_message=message | {"text": text, "edit_date": int(time.time())})

    def press(self, sent, label, sender=OWNER, data=None, **fields):
        press = {
            "id": str(next(self._presses)),
            "from": sender,
            "chat_instance": "1",
            "message": sent["message"] | fields,
            "data": data or sent["buttons"][label],
        }
        return self.exchange(callback_query=press)

    def memories(self, **filters):
        return self.box.call("recent", limit=100, **filters)["hits"]

    def texts(self, **filters):
        return sorted(memory["text"] for memory in self.memories(**filters))


def said(sent):
    return "\n".join(each["text"] for each in sent).strip()
