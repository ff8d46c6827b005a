package io.github.redislock.internal.engine;

import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockSettings;
import io.github.redislock.support.Rig;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Exactly when leases end and turns stop. */
class LeaseTimingTest {

    private static final LockOptions TERMS = new LockOptions(Kind.MUTEX, 0, 1000, true, 0, "name");

    private final ManualScheduler clock = new ManualScheduler();
    private final ModelStore store = new ModelStore(clock, new Random(1));
    private LockEngine engine = store.engine(LockSettings.defaults());

    @Test
    void theHolderIsToldAMarginBeforeTheLeaseCountedFromTheRequest() {
        CompletableFuture<Long> told = Rig.lossOf(granted(ask()));
        store.lossRate = 1;
        advance(897);
        assertThat(told).isNotDone();
        advance(1);
        assertThat(told).isDone();
    }

    @Test
    void aPausedHolderKnowsBeforeAnyTimerHasRun() {
        LeaseHandle hold = granted(ask());
        clock.jump(900);
        assertThat(hold.isHeld()).isFalse();
    }

    @Test
    void renewalStopsAtMaxHold() {
        engine = store.engine(LockSettings.defaults().withMaxHold(ofSeconds(5)));
        LeaseHandle hold = granted(ask());
        CompletableFuture<Long> told = Rig.lossOf(hold);
        advance(4999);
        assertThat(told).isNotDone();
        advance(1);
        assertThat(told).isDone();
        assertThatThrownBy(hold::ensureHeld).hasMessageContaining("max-hold");
        advance(1000);
        assertThat(store.seatsTaken()).isZero();
    }

    @Test
    void aTurnServesSixteenWithoutARoundTripAndNoLaterArrival() {
        LeaseHandle first = granted(ask());
        List<CompletableFuture<List<LeaseHandle>>> queued =
                Stream.generate(this::ask).limit(17).toList();
        first.release();
        assertThat(queued).noneMatch(CompletableFuture::isDone);
        advance(2);
        queued.subList(0, 16).forEach(wait -> wait.getNow(List.of()).get(0).release());
        assertThat(queued.get(16)).isNotDone();
        assertThat(store.takes).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource({"97, true", "98, false"})
    void aTurnEndsAfterAHundredMilliseconds(int work, boolean handedOver) {
        List<CompletableFuture<List<LeaseHandle>>> turn = turnOfTwo();
        advance(work);
        turn.get(0).join().get(0).release();
        assertThat(turn.get(1).isDone()).isEqualTo(handedOver);
    }

    @Test
    void aHandOverDoesNotStretchTheLease() {
        List<CompletableFuture<List<LeaseHandle>>> turn = turnOfTwo();
        store.lossRate = 1;
        advance(50);
        turn.get(0).join().get(0).release();
        LeaseHandle second = turn.get(1).join().get(0);
        advance(847);
        assertThat(second.isHeld()).isTrue();
        advance(1);
        assertThat(second.isHeld()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"0, -1", "1, 2", "2, 3", "3, -1"})
    void aTurnThatHadToQueueWakesTheNextProcessOnceARoundTripBeforeItEnds(int work, int expectedHandOver) {
        LeaseHandle rival = granted(store.engine(LockSettings.defaults()).acquire(List.of("k"), TERMS, 0));
        List<CompletableFuture<List<LeaseHandle>>> turn =
                Stream.generate(this::ask).limit(4).toList();
        advance(2);
        rival.release();
        engine.wake("k");
        advance(2); // A round trip.
        List<Integer> wakes = new ArrayList<>();
        for (CompletableFuture<List<LeaseHandle>> wait : turn) {
            wakes.add(store.wakes);
            advance(work);
            wait.getNow(List.of()).get(0).release();
        }
        assertThat(wakes.indexOf(1)).isEqualTo(expectedHandOver);
        assertThat(store.wakes).isLessThan(2);
    }

    @Test
    void aTurnThatNeverQueuedWakesNobody() {
        LeaseHandle first = granted(ask());
        List<CompletableFuture<List<LeaseHandle>>> turn =
                Stream.generate(this::ask).limit(4).toList();
        first.release();
        advance(2);

        for (CompletableFuture<List<LeaseHandle>> wait : turn) {
            advance(1); // The pace at which a turn that had queued does wake the next process.
            wait.getNow(List.of()).get(0).release();
        }
        assertThat(store.wakes).isZero();
    }

    @Test
    void aRenewalThatLandsAfterTheReleaseDoesNotCutAMinimumHoldShort() {
        LeaseHandle hold = granted(engine.acquire(List.of("k"), TERMS.withMinHoldNanos(SECONDS.toNanos(5)), 0));
        store.minDelayMillis = 50;
        advance(340); // The first renewal is now on its way.
        store.minDelayMillis = 1;
        hold.release();
        advance(4650);
        assertThat(store.seatsTaken()).isOne();
        advance(20);
        assertThat(store.seatsTaken()).isZero();
    }

    @Test
    void drainingFailsWaitersAndStillGrantsAFreeLock() {
        LeaseHandle hold = granted(ask());
        CompletableFuture<List<LeaseHandle>> waiter = ask();
        CompletableFuture<Void> drained = engine.drain();
        assertThatThrownBy(waiter::join).hasMessageContaining("shutting down");
        assertThatThrownBy(ask()::join).hasMessageContaining("shutting down");
        granted(engine.acquire(List.of("free"), TERMS, SECONDS.toNanos(60))).release();
        advance(3000);
        assertThat(hold.isHeld()).isTrue();
        assertThat(drained).isNotDone();
        hold.release();
        advance(20);
        assertThat(drained).isDone();
    }

    private List<CompletableFuture<List<LeaseHandle>>> turnOfTwo() {
        LeaseHandle first = granted(ask());
        List<CompletableFuture<List<LeaseHandle>>> turn = List.of(ask(), ask());
        first.release();
        granted(turn.get(0));
        return turn;
    }

    private CompletableFuture<List<LeaseHandle>> ask() {
        return engine.acquire(List.of("k"), TERMS, SECONDS.toNanos(60));
    }

    private LeaseHandle granted(CompletableFuture<List<LeaseHandle>> wait) {
        advance(2);
        return wait.getNow(List.of()).get(0);
    }

    private void advance(long millis) {
        clock.advance(millis, () -> {});
    }
}
