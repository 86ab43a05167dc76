"""Labels in other languages. With no grammar to go by, the value must look the part."""

from __future__ import annotations

from buffer.policy.values import GLANCE, Value, is_placeholder, looks_like_a_password
from buffer.policy.view import LETTERS, Bounds, Span, View

_PASSWORDS = (
    "passwort|kennwort|mot de passe|mot_de_passe|motdepasse|mdp|contraseña|contrasena|contrasenya"
    "|senha|palavra-passe|parola|parolă|wachtwoord|lösenord|passord|adgangskode|salasana|hasło|haslo"
    "|heslo|jelszó|şifre|sifre|kata sandi|kata laluan|mật khẩu|mat khau|пароль|парола|κωδικός"
    "|סיסמה|סיסמא|كلمة المرور|كلمة السر|رمز عبور|पासवर्ड|পাসওয়ার্ড|รหัสผ่าน"
    "|密码|密碼|口令|パスワード|暗証番号|비밀번호|패스워드|비번"
).split("|")
# Words for a key or a token, and English labels within another language.
_VAGUE = (
    "clave|chave|chiave|clé|jeton|schlüssel|ключ|токен|секрет|密钥|密鑰|秘钥|令牌|トークン|キー|토큰"
    "|password è|password ist |password est |password es |password是|password为|passwordは"
).split("|")
_FURTHEST_VERB = 48
_IN_ASCII = [each for each in _PASSWORDS + _VAGUE if each.isascii()]
_IS = (
    r"[:=是为為はが]|[은는] |\s(?:ist|lautet|est|es|é|è|is|är|er|on|je|to|jest|adalah|là|это|هي|هو"
    r"|[-\u2013\u2014])\s"
)


def find(view: View) -> list[Span]:
    is_ascii = view.text.isascii()
    lower = view.lower if is_ascii else view.text.lower()
    labels = [each for each in (_IN_ASCII if is_ascii else _PASSWORDS + _VAGUE) if each in lower]
    return [span for label in labels for span in _values(view.text, label)]


def _values(text: str, label: str) -> list[Span]:
    import re

    spans: list[Span] = []
    name = "credential" if label in _VAGUE and "password" not in label else "password"
    # In Latin letters a label is a whole word. Other scripts add endings, or have no spaces.
    pattern = f"(?<![a-z]){label}(?![a-z]{{2}})" if label[-1] in LETTERS else label
    for match in re.finditer(pattern, text, re.IGNORECASE):
        if spans and match.end() <= spans[-1][1]:
            continue
        if bounds := _value_after(text, match.end(), is_clear=label in _PASSWORDS):
            spans.append((*bounds, name))
    return spans


def _value_after(text: str, end: int, *, is_clear: bool) -> Bounds | None:
    """It follows the label at once, or a colon or a word for "is" in the same clause."""
    import re

    clause = text[end : end + _FURTHEST_VERB].partition("\n")[0]
    for link in list(re.finditer(rf"(?:{_IS}|^)[ :=>*「“]*+(?=[!-~])", clause))[:3]:
        start = end + link.end()
        # Where words have no spaces between them, the value ends with the Latin letters.
        value = Value(re.split(r"[^ -~]", text[start : start + GLANCE], maxsplit=1)[0], 0)
        word, last = value.text, start + value.end
        is_assigned = is_clear and not value.quoted and clause[: link.end()].strip() in (":", "=")
        is_word = is_assigned and text[last : last + 1] in ("", "\n") and len(word) >= 6
        if (is_word and not is_placeholder(word)) or looks_like_a_password(word):
            is_cut = value.end == GLANCE
            return Value(text, start).bounds() if is_cut else (start + value.start, last)
    return None
