package io.github.redislock.testkit;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import java.time.Duration;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Waits on conditions, polling on the calling thread so that thread-bound state is visible. */
public final class Conditions {

    private Conditions() {}

    /** For what has no promised bound. */
    public static void eventually(Callable<Boolean> condition) {
        eventually(ofSeconds(40), condition);
    }

    public static void eventually(Duration within, Callable<Boolean> condition) {
        polling().atMost(within).until(condition);
    }

    /** Fails the first time that the condition is false. */
    public static void throughout(Duration period, Callable<Boolean> condition) {
        long end = System.nanoTime() + period.toNanos();
        polling().atMost(period.plusSeconds(40)).until(() -> {
            if (!condition.call()) {
                throw new AssertionError(
                        "The condition stopped holding before " + period.toMillis() + " ms had passed");
            }
            return System.nanoTime() - end >= 0;
        });
    }

    private static ConditionFactory polling() {
        return Awaitility.await()
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(ofMillis(10));
    }
}
