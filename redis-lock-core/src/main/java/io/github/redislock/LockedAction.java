package io.github.redislock;

/** Work to do under a lock. */
@FunctionalInterface
public interface LockedAction<X extends Exception> {

    void run(Lease lease) throws X;
}
