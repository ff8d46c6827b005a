package io.github.redislock.engine;

import static java.util.concurrent.TimeUnit.MINUTES;

import io.github.redislock.LockSettings;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;

/** Lincheck runs each of these under many interleavings of its threads, switching at every shared read and write. */
@Isolated("instruments the JVM's classes while it runs")
@Execution(ExecutionMode.SAME_THREAD)
@Timeout(value = 1, unit = TimeUnit.HOURS)
class EngineRacesTest {

    private static final int INTERLEAVINGS = Integer.getInteger("lincheck.interleavings", 100);
    private static final LockSettings SETTINGS = LockSettings.defaults();
    private static final Terms TERMS = new Terms(Kind.MUTEX, 0, 1000, true, 0, "name");

    @Test
    void aLossDuringAHandOverReachesTheNextHolderOrStopsTheHandOver() {
        explore(store -> {
            LockEngine engine = store.engine(SETTINGS);
            Hold before = ask(engine).join().get(0);
            CompletableFuture<List<Hold>> first = ask(engine);
            CompletableFuture<List<Hold>> second = ask(engine);
            AtomicBoolean told = new AtomicBoolean();
            second.thenAccept(holds -> holds.get(0).onLost(() -> told.set(true)));
            before.release();
            store.forget(false);

            race(first.join().get(0)::release, () -> engine.recheck("k"));

            boolean wasTold = told.get(); // Read first, since asking a hold also makes it notice.
            check(second.isDone() && second.join().get(0).isHeld() != wasTold, "a lost holder was not told");
        });
    }

    @Test
    void twoProcessesExcludeEachOtherAndMissNoWakeUp() {
        explore(store -> {
            LockEngine one = store.engine(SETTINGS);
            LockEngine other = store.engine(SETTINGS);
            AtomicInteger inside = new AtomicInteger();
            AtomicInteger served = new AtomicInteger();
            Consumer<LockEngine> visit = engine -> ask(engine).thenAccept(holds -> {
                served.addAndGet(inside.incrementAndGet() == 1 ? 1 : 0);
                inside.decrementAndGet();
                holds.get(0).release();
            });

            race(() -> visit.accept(one), () -> visit.accept(other), () -> visit.accept(one));

            check(served.get() == 3, "a caller was not served alone");
            check(store.isFree() && one.lines().isEmpty() && other.lines().isEmpty(), "something was left behind");
        });
    }

    @Test
    void aCancelThatRacesWithTheGrantLeavesNothingHeld() {
        explore(store -> {
            LockEngine engine = store.engine(SETTINGS);
            Hold rival = ask(store.engine(SETTINGS)).join().get(0);
            CompletableFuture<List<Hold>> wait = ask(engine);

            race(rival::release, () -> {
                wait.cancel(false);
                wait.thenAccept(HoldGroup::abandon);
            });

            check(store.isFree() && engine.holders() == 0 && engine.lines().isEmpty(), "something was left behind");
        });
    }

    @Test
    void aKeyThatIsPutBackWhileItIsReleasedEndsUpFree() {
        explore(store -> {
            LockEngine engine = store.engine(SETTINGS);
            Hold hold = ask(engine).join().get(0);
            store.forget(true);

            race(hold::release, engine::recheckAll);

            check(store.isFree(), "the key was orphaned");
        });
    }

    @Test
    void closingLeavesNoValidLeaseAndNoWaiter() {
        explore(store -> {
            LockEngine engine = store.engine(SETTINGS);
            AtomicReference<CompletableFuture<List<Hold>>> wait = new AtomicReference<>();

            race(() -> wait.set(ask(engine)), engine::close);

            check(
                    wait.get().isCompletedExceptionally()
                            || !wait.get().getNow(List.of()).get(0).isHeld(),
                    "a lease survived");
        });
    }

    private static void explore(Consumer<InstantStore> scenario) {
        scenario.accept(new InstantStore()); // Once plainly, so that class loading is not part of any interleaving.
        Lincheck.runConcurrentTest(INTERLEAVINGS, () -> scenario.accept(new InstantStore()));
    }

    private static CompletableFuture<List<Hold>> ask(LockEngine engine) {
        return engine.acquire(List.of("k"), TERMS, MINUTES.toNanos(1));
    }

    private static void race(Runnable... actions) {
        // Plain loops: Lincheck does not see a thread that is started through a method reference.
        Thread[] threads = new Thread[actions.length];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(actions[i]);
            threads[i].start();
        }
        try {
            for (Thread thread : threads) {
                thread.join();
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** AssertJ would add thousands of steps to every interleaving. */
    private static void check(boolean condition, String otherwise) {
        if (!condition) {
            throw new AssertionError(otherwise);
        }
    }
}
