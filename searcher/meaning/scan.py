"""Compares a query's vector with stored ones."""

import numpy as np

from indexer.kernels import Array, as_index, as_int, kernel


@kernel
def scan(
    vectors: Array, offsets: Array, pages: Array, query: Array, products: Array, nearest: Array
) -> None:
    """For each of `pages`, its lead's product with the query, the best product, and whose it is."""
    width = len(query)
    for page in pages:
        first = as_int(offsets[page])
        for row in range(first, offsets[page + 1]):
            product = np.int32(0)
            for i in range(width):
                stored = np.int16(vectors[as_index(row * width + i)])
                product = np.int32(product + np.int32(stored * np.int16(query[as_index(i)])))
            if row == first:
                products[0, page] = product
            if product > products[1, page]:
                products[1, page], nearest[page] = product, row - first
