"""A purged project's name leaves the replica and every home that has nothing left of it."""

from tests.engram.replica.homes import join, memories, replica_text, sync, write
from tests.engram.test_purged_projects import NAME, NOWHERE, projects, traces_of_it
from tests.sandbox import WORDS_ONLY


def test_the_name_stays_only_where_memories_do(url, box, other_box):
    plain, keeper = other_box(), other_box()
    for home in (box, plain, keeper):
        home.start()
    write(box, "shared", project=NAME)
    write(plain, "also shared", project=NAME)
    command = write(keeper, "make all", project=NAME, kind="command")
    join(url, box, plain, keeper)
    sync(box, plain, keeper, box)
    box.call("purge-matching", project=NAME, person=True)
    sync(box, plain, keeper, plain, box)
    assert "quokka" not in replica_text(url)
    assert (traces_of_it(box), traces_of_it(plain)) == (NOWHERE, NOWHERE)
    assert projects(keeper) == {NAME: 1}

    later = write(keeper, "later", project=NAME)
    sync(keeper, box)
    assert (memories(box), projects(box)) == (["later"], {NAME: 1})
    for id_ in (command, later):
        keeper.call("purge", id=id_, person=True)
    sync(keeper, box)
    assert (traces_of_it(box), traces_of_it(keeper)) == (NOWHERE, NOWHERE)
    assert "quokka" not in replica_text(url)


def test_what_was_local_stays_local(url, box):
    box.configure(f'{WORDS_ONLY}[sync]\nlocal_projects = ["{NAME}"]\n')
    box.start()
    join(url, box)
    write(box, "private", project=NAME)
    box.call("purge-matching", project=NAME, person=True)
    sync(box)
    assert box.files_holding(NAME) == ["config.toml"]
    box.configure(WORDS_ONLY)
    sync(box)
    assert replica_text(url) == ""
