package io.github.redislock.support;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Counts who is inside a critical section. */
public final class Occupancy {

    private final AtomicInteger inside = new AtomicInteger();
    private final AtomicInteger most = new AtomicInteger();
    private final AtomicInteger visits = new AtomicInteger();

    public void visit() {
        most.accumulateAndGet(inside.incrementAndGet(), Math::max);
        LockSupport.parkNanos(200_000); // The work: long enough for a second holder to be seen.
        visits.incrementAndGet();
        inside.decrementAndGet();
    }

    public int most() {
        return most.get();
    }

    public int visits() {
        return visits.get();
    }
}
