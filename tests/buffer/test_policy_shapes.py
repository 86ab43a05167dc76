"""The general rules, on model-written lines from many tools and languages.

In `shapes/`, § is where the secret goes and \\n is a line break.
"""

from pathlib import Path

import pytest

from buffer.policy import mask


def shapes(name):
    lines = (Path(__file__).parent / "shapes" / name).read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines]


@pytest.mark.parametrize("secret", ["Xk29fjq8Lm", "Wint3r!sComing"])
@pytest.mark.parametrize("shape", shapes("secret.txt"), ids=ascii)
def test_no_part_of_the_secret_is_left(shape, secret):
    masked, _ = mask(shape.replace("§", secret))
    assert secret[:4] not in masked
    assert secret[-4:] not in masked
    assert masked[:3] == shape[:3]
    assert mask(masked) == (masked, [])


@pytest.mark.parametrize("text", shapes("innocent.txt"), ids=ascii)
def test_a_look_alike_is_unchanged(text):
    assert mask(text) == (text, [])


@pytest.mark.parametrize(
    ("shape", "secret"),
    [
        ("passphrase: §", "the quick brown fox jumps"),
        ("my passphrase is §. Keep it", "purple monkey in the dishwasher"),
        ("PASSPHRASE=§ # old", "correct horse battery staple"),
        ("tool --passphrase §", "correct horse battery staple"),
        ("password: §\nport: 1", "Tr0ub4dor horse staple"),
        ("passphrase: § (old)", "correct horse battery staple"),
        ("passphrase: §", "correct horse & battery 👍 staple"),
        ("wifi password: §", "blue Moon over 7 hills"),
        ("PGPASSWORD=§ npm run migrate", "abc"),
        ("DB_PASSWORD_READONLY=§", "swordfish"),
        ("echo '§' | sudo -S make install", "open sesame"),
        ("rabbitmqctl change_password app §", "swordfish"),
        ("docker login -u me -p § r.test", "swordfish"),
        ("Command '['mysql', '-p§', 'shop']'", "swordfish"),
        ("['sshpass', '-p', '§', 'ssh']", "open sesame"),
        ("next=%3Fpassword%3D§%26u%3Dme", "p%40ss1234"),
        ("密码是§，别告诉别人", "hunter2"),
    ],
)
def test_exactly_the_secret_goes(shape, secret):
    assert mask(shape.replace("§", secret))[0] == shape.replace("§", "[secret:password]")
