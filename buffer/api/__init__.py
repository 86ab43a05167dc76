"""The daemon's contract: each operation's request, its answer, and who may call it.

A module here is served by the feature of the same name. It lives in `buffer` because emitters and
scanners call the daemon too.
"""
