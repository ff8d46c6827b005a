package io.github.redislock.recipes;

/** Stands for the reader's own code. */
interface Payments {
    void charge(long cart);
}
