import asyncio
from collections import Counter

import pytest

from crawler.convoy import Convoy


def travel(sizes):
    """The pages in the order in which they go on, each with the number that had arrived by then."""

    async def run():
        convoy, arrived, left = Convoy(), [], []

        async def page(number, size):
            arrived.append(number)
            await convoy.join(size)
            left.append((number, len(arrived)))

        async with asyncio.timeout(10), asyncio.TaskGroup() as group:
            for number, size in enumerate(sizes):
                group.create_task(page(number, size))
                for _ in range(3):
                    await asyncio.sleep(0)
        return left

    return asyncio.run(run())


def test_pages_go_on_in_order_in_convoys_that_grow_with_the_crawl():
    left = travel([100] * 4000)
    assert [number for number, _ in left] == list(range(4000))
    assert all(arrived - number <= 2 + number / 16 for number, arrived in left)
    assert 16 < max(Counter(arrived for _, arrived in left).values()) <= 128


def test_large_pages_make_small_convoys():
    assert max(arrived - number for number, arrived in travel([1 << 20] * 1000)) <= 4


def test_a_cancelled_page_holds_up_no_other():
    async def run():
        convoy = Convoy()
        for _ in range(64):
            await convoy.join(1 << 30)
        first, second = (asyncio.create_task(convoy.join(1)) for _ in range(2))
        await asyncio.sleep(0)
        first.cancel()
        await asyncio.wait_for(second, 10)
        with pytest.raises(asyncio.CancelledError):
            await first

    asyncio.run(run())
