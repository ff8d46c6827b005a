package io.github.redislock.internal.engine.waiting;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import io.github.redislock.LockSettings;
import io.github.redislock.internal.engine.lease.HandleGroup;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import io.github.redislock.internal.engine.lease.LockOptions;
import io.github.redislock.internal.engine.lease.RenewingLease;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.Ownership;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Validate;
import org.jetbrains.lincheck.datastructures.verifier.EpsilonVerifier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Lincheck runs each race under many interleavings of its two threads, switching at shared reads and writes. */
@Isolated("instruments the JVM's classes while it runs")
@Execution(ExecutionMode.SAME_THREAD)
@Timeout(value = 1, unit = TimeUnit.HOURS)
public @Tag("thorough") class EngineRacesTest {

    @ParameterizedTest
    @ValueSource(
            classes = {
                LossDuringHandOver.class,
                ReleaseDuringRequest.class,
                CancelDuringGrant.class,
                ExtensionsReplyDuringRelease.class,
                CloseDuringGrant.class
            })
    void noInterleavingBreaksIt(Class<? extends Race> race) throws NoSuchMethodException {
        List<List<Actor>> threads = List.of(
                List.of(new Actor(race.getMethod("one"), List.of())),
                List.of(new Actor(race.getMethod("other"), List.of())));
        new ModelCheckingOptions()
                .iterations(0)
                .invocationsPerIteration(Integer.getInteger("lincheck.interleavings", 500))
                .addCustomScenario(new ExecutionScenario(
                        List.of(new Actor(race.getMethod("prepare"), List.of())),
                        threads,
                        List.of(),
                        new Actor(race.getMethod("validate"), List.of())))
                // The engine uses these only under its monitors, and switching inside them would waste the budget.
                .addGuarantee(forClasses((String type) ->
                                type.matches("java.util.(Linked)?(Hash|Array|Immutable).*|java.time.*|.*TimeUnit"))
                        .methods((String method) -> !method.equals("forEach"))
                        .ignore())
                .verifier(EpsilonVerifier.class)
                .minimizeFailedScenario(false)
                .check(race);
    }

    /** Made afresh for each interleaving. */
    public abstract static class Race {

        private static final LockOptions OPTIONS = LockOptions.of(Mode.MUTEX, 1000);

        final InstantStore store = new InstantStore();
        final KeyQueues engine = store.engine(LockSettings.defaults());
        final KeyQueues otherProcess = store.engine(LockSettings.defaults());

        /** Not in a constructor, where objects get other hash codes than they have under Lincheck. */
        @Operation
        public void prepare() {}

        @Operation
        public abstract void one();

        @Operation
        public abstract void other();

        abstract boolean endedWell();

        @Validate
        public void validate() {
            if (!endedWell()) {
                throw new IllegalStateException(getClass().getSimpleName() + " ended badly");
            }
        }

        static CompletableFuture<List<LeaseHandle>> ask(KeyQueues process) {
            return process.acquire(List.of("k"), OPTIONS, MINUTES.toNanos(1), null);
        }

        RenewingLease onlyGrant() {
            return engine.leasesOn("k").get(0);
        }

        static LeaseHandle handle(CompletableFuture<List<LeaseHandle>> granted) {
            if (!granted.isDone()) {
                throw new IllegalStateException("A caller was left waiting");
            }
            return granted.join().get(0);
        }
    }

    /** The next holder is told, or is not handed the lost lease. */
    public static class LossDuringHandOver extends Race {

        final AtomicBoolean told = new AtomicBoolean();
        RenewingLease lease;
        CompletableFuture<List<LeaseHandle>> first;
        CompletableFuture<List<LeaseHandle>> second;

        @Override
        public void prepare() {
            LeaseHandle before = handle(ask(engine));
            first = ask(engine);
            second = ask(engine);
            second.thenAccept(handles -> handles.get(0).onLost(() -> told.set(true)));
            before.release();
            lease = onlyGrant();
        }

        @Override
        public void one() {
            first.join().get(0).release();
        }

        @Override
        public void other() {
            lease.lose("it ran out");
        }

        @Override
        boolean endedWell() {
            boolean wasTold = told.get(); // Read first, since asking a hold also makes it notice.
            return !second.isDone() || handle(second).isHeld() != wasTold;
        }
    }

    /** The wake-up is not missed, even if it overtakes the answer "busy". */
    public static class ReleaseDuringRequest extends Race {

        final AtomicBoolean servedAlone = new AtomicBoolean();
        LeaseHandle rival;

        @Override
        public void prepare() {
            rival = handle(ask(otherProcess));
        }

        @Override
        public void one() {
            rival.release();
        }

        @Override
        public void other() {
            ask(engine).thenAccept(handles -> servedAlone.set(!rival.isHeld()));
        }

        @Override
        boolean endedWell() {
            return servedAlone.get();
        }
    }

    /** Nothing stays held. */
    public static class CancelDuringGrant extends Race {

        LeaseHandle rival;
        CompletableFuture<List<LeaseHandle>> wait;

        @Override
        public void prepare() {
            rival = handle(ask(otherProcess));
            wait = ask(engine);
        }

        @Override
        public void one() {
            rival.release();
        }

        @Override
        public void other() {
            wait.cancel(false);
            wait.thenAccept(HandleGroup::abandon);
        }

        @Override
        boolean endedWell() {
            return store.isFree() && engine.holders() == 0 && engine.isEmpty();
        }
    }

    /** The holder's own release is the one that finds the key. */
    public static class ExtensionsReplyDuringRelease extends Race {
        final CompletableFuture<Ownership> found = new CompletableFuture<>();
        final CompletableFuture<Void> reply = new CompletableFuture<>();
        RenewingLease lease;

        @Override
        public void prepare() {
            ask(engine);
            lease = onlyGrant();
            store.extensionsAnswerAfter = reply;
            lease.recheck();
        }

        @Override
        public void one() {
            lease.giveBack(0, found);
        }

        @Override
        public void other() {
            reply.complete(null);
        }

        @Override
        boolean endedWell() {
            return found.getNow(null) == Ownership.OURS && store.isFree();
        }
    }

    /** No valid lease and no waiter is left. */
    public static class CloseDuringGrant extends Race {

        CompletableFuture<List<LeaseHandle>> wait;

        @Override
        public void one() {
            wait = ask(engine);
        }

        @Override
        public void other() {
            engine.close();
        }

        @Override
        boolean endedWell() {
            return wait.isCompletedExceptionally() || !handle(wait).isHeld();
        }
    }
}
