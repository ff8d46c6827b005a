package io.github.redislock;

import org.jspecify.annotations.Nullable;

/** Work to do under a lock, with a result. */
@FunctionalInterface
public interface LockedFunction<T extends @Nullable Object, X extends Exception> {

    T apply(Lease lease) throws X;
}
