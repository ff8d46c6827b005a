package io.github.redislock.transaction;

import io.github.redislock.Lease;
import io.github.redislock.Limits;
import io.github.redislock.LockLostException;
import io.github.redislock.Lockable;
import io.github.redislock.internal.transaction.ReactiveScope;
import java.time.Duration;
import java.util.function.Function;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Locks a {@code Mono} or a {@code Flux}, as {@link Lockable#call} locks blocking work. No thread waits.
 *
 * <p>Each subscription takes the lock, calls {@code work}, and holds the lock until the result completes, fails or is
 * cancelled. In a reactive transaction it is held until that transaction ends. Work inside that locks the same key
 * re-enters, one subscription at a time. If the lease is lost, the work is cancelled and the subscriber gets a
 * {@link LockLostException}, unless the work has already been committed.
 */
public final class ReactiveLocks {

    private ReactiveLocks() {}

    /** Returns the work under its lock. Its value is held back until the release, which may still find a loss. */
    public static <T> Mono<T> mono(
            Lockable lockable, Duration maxWait, Function<Lease, ? extends Mono<? extends T>> work) {
        return ReactiveLocks.<T>locked(lockable, maxWait, true, work).singleOrEmpty();
    }

    /** Returns the work under its lock. Its values are passed on as they come. */
    public static <T> Flux<T> flux(
            Lockable lockable, Duration maxWait, Function<Lease, ? extends Publisher<? extends T>> work) {
        return locked(lockable, maxWait, false, work);
    }

    private static <T> Flux<T> locked(
            Lockable lockable,
            Duration maxWait,
            boolean single,
            Function<Lease, ? extends Publisher<? extends T>> work) {
        Limits.nanos("maxWait", maxWait);
        return ReactiveScope.locked(
                Limits.present("lockable", lockable), maxWait, single, Limits.present("work", work));
    }
}
