package io.github.redislock.benchmark.recovery;

/** Sets up servers and clients of its own, and fills in part of one table. */
interface Measurement {

    /** Returns the title and the head of its table. */
    String heading();

    /** Returns the cells of its row, after the one with the case's name. */
    String measure(int rounds) throws InterruptedException;
}
