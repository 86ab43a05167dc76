"""The bot says what a note may replace, and a button settles it."""

from tests.telegram_phone import GUEST, said


def test_buttons_settle_a_change(phone):
    phone.send("Deploys happen on Tuesdays")
    _, offer = phone.send("Deploys happen on Thursdays")
    assert "Tuesdays" in offer["text"]
    phone.allow(GUEST)
    phone.press(offer, "Replaces it", sender=GUEST, chat={"id": GUEST["id"], "type": "private"})
    assert len(phone.texts()) == 2
    assert " replaces " in said(phone.press(offer, "Replaces it"))
    assert phone.texts() == ["Deploys happen on Thursdays"]

    phone.send("Deploys happen on Fridays")
    offer, _ = phone.send("/review")
    assert said(phone.press(offer, "Both hold")).startswith("Both ")
    assert (len(phone.texts()), phone.say("/review")) == (2, "Nothing awaits review.")
