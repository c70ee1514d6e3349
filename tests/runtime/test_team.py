"""A team does each part of each step once, whether or not its helpers turn up."""

import threading

import numpy as np
import pytest

from csovo_numba._runtime.team import begin, finish, post, team, wait_for_all, wait_to_begin

from common import each


@each("helpers_come", [True, False])
def test_every_part_is_done_once(helpers_come):
    done = np.zeros(3, int)

    def help_out(board, part):
        while helpers_come and wait_to_begin(board, part):
            done[part] += 1
            finish(board, part)

    with team(3, help_out) as board:
        for step in range(300):
            post(board)
            for part in range(3):
                if begin(board, part):
                    done[part] += 1
                    finish(board, part)
            wait_for_all(board)
            assert (done == step + 1).all()


def test_an_interrupted_leader_leaves_no_thread_behind():
    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt), team(4, wait_to_begin):
        assert threading.active_count() == before + 3
        raise KeyboardInterrupt
    assert threading.active_count() == before
