package io.github.redislock.adapter;

/** One of the ways to take a {@link java.util.concurrent.locks.Lock}, of which only some can be interrupted. */
interface Attempt<X extends Exception> {
    boolean succeeds() throws X;
}
