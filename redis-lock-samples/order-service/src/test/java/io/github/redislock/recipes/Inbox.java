package io.github.redislock.recipes;

/** Stands for the reader's own code. */
interface Inbox {
    void handleNextMessage() throws InterruptedException;
}
