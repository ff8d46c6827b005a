package io.github.redislock.internal.engine.waiting;

import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockSettings;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import io.github.redislock.internal.engine.lease.LockOptions;
import io.github.redislock.internal.store.AcquireResult;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.Session;
import io.github.redislock.internal.store.StoreEvents;
import io.github.redislock.support.ManualScheduler;
import io.github.redislock.support.Rig;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Exactly when leases end and turns stop. */
class LeaseTimingTest {

    private static final LockOptions OPTIONS = LockOptions.of(Mode.MUTEX, 1000);

    private static final StoreEvents.Offer OFFER =
            (request, sentAt) -> new AcquireResult.Granted(1, 7, 0, Session.ENDLESS, sentAt);

    private final ManualScheduler clock = new ManualScheduler();
    private final ModelStore store = new ModelStore(clock, new Random(1));
    private KeyQueues engine = store.engine(LockSettings.defaults());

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
        LeaseHandle handle = granted(ask());
        clock.jump(900);
        assertThat(handle.isHeld()).isFalse();
    }

    @Test
    void aLeaseOfAnyLengthEndsWithItsSessionAndNoSooner() {
        long[] endsAt = {SECONDS.toNanos(10)};
        store.session = () -> endsAt[0];
        CompletableFuture<Long> told =
                Rig.lossOf(granted(engine.acquire(List.of("k"), OPTIONS.withLeaseMillis(3_600_000), 0, null)));
        store.lossRate = 1;
        advance(9000);
        endsAt[0] = SECONDS.toNanos(15);

        advance(5997);
        assertThat(told).isNotDone();
        advance(1);
        assertThat(told).isDone();
    }

    @Test
    void renewalStopsAtMaxHold() {
        engine = store.engine(LockSettings.defaults().withMaxHold(ofSeconds(5)));
        LeaseHandle handle = granted(ask());
        CompletableFuture<Long> told = Rig.lossOf(handle);
        advance(4999);
        assertThat(told).isNotDone();
        advance(1);
        assertThat(told).isDone();
        assertThatThrownBy(handle::ensureHeld).hasMessageContaining("max-hold");
        advance(1000);
        assertThat(store.leasesHeld()).isZero();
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
        List<CompletableFuture<List<LeaseHandle>>> round = turnOfTwo();
        advance(work);
        round.get(0).join().get(0).release();
        assertThat(round.get(1).isDone()).isEqualTo(handedOver);
    }

    @Test
    void aHandOverDoesNotStretchTheLease() {
        List<CompletableFuture<List<LeaseHandle>>> round = turnOfTwo();
        store.lossRate = 1;
        advance(50);
        round.get(0).join().get(0).release();
        LeaseHandle second = round.get(1).join().get(0);
        advance(847);
        assertThat(second.isHeld()).isTrue();
        advance(1);
        assertThat(second.isHeld()).isFalse();
    }

    @Test
    void aGrantByMessageLastsAWholeLeaseWithNoFurtherWordFromTheStore() {
        LeaseHandle rival = granted(store.engine(LockSettings.defaults()).acquire(List.of("k"), OPTIONS, 0, null));
        CompletableFuture<List<LeaseHandle>> wait =
                engine.acquire(List.of("k"), OPTIONS.withLeaseMillis(5000), SECONDS.toNanos(60), null);
        advance(2);
        store.lossRate = 1;

        engine.granted("k", store.handOver(rival), OFFER);

        LeaseHandle handle = wait.getNow(List.of()).get(0);
        assertThat(handle.fencingToken()).isEqualTo(7);
        advance(4792);
        assertThat(handle.isHeld()).isTrue();
        advance(1);
        assertThat(handle.isHeld()).isFalse();
    }

    @Test
    void aGrantByMessageThatNobodyExpectsIsGivenBack() {
        LeaseHandle rival = granted(store.engine(LockSettings.defaults()).acquire(List.of("k"), OPTIONS, 0, null));
        CompletableFuture<List<LeaseHandle>> wait = ask();
        advance(2);
        wait.cancel(false);
        advance(10);

        engine.granted("k", store.handOver(rival), OFFER);

        advance(2);
        assertThat(store.leasesHeld()).isZero();
    }

    @Test
    void aMessageGrantsNothingOnceALaterRequestMayHaveTakenItsGrantOver() {
        granted(store.engine(LockSettings.defaults()).acquire(List.of("k"), OPTIONS, 0, null));
        CompletableFuture<List<LeaseHandle>> wait = ask();
        String earlier = store.last.lease().owner();
        advance(2);
        store.lossRate = 1;
        advance(400); // The second request has now failed, in doubt.

        engine.granted("k", earlier, OFFER);

        assertThat(wait).isNotDone();
    }

    @Test
    void aLateMessageAboutAnEarlierRequestGrantsNothing() {
        granted(store.engine(LockSettings.defaults()).acquire(List.of("k"), OPTIONS, 0, null));
        CompletableFuture<List<LeaseHandle>> wait = ask();
        String earlier = store.last.lease().owner();
        advance(40);
        assertThat(store.last.unclaimed()).isEqualTo(earlier);

        engine.granted("k", earlier, OFFER);

        assertThat(wait).isNotDone();
    }

    @Test
    void aRenewalThatLandsAfterTheReleaseDoesNotCutAMinimumHoldShort() {
        LeaseHandle handle =
                granted(engine.acquire(List.of("k"), OPTIONS.withMinHoldNanos(SECONDS.toNanos(5)), 0, null));
        store.minDelayMillis = 50;
        advance(340); // The first renewal is now on its way.
        store.minDelayMillis = 1;
        handle.release();
        advance(4650);
        assertThat(store.leasesHeld()).isOne();
        advance(20);
        assertThat(store.leasesHeld()).isZero();
    }

    @Test
    void drainingFailsWaitersAndStillGrantsAFreeLock() {
        LeaseHandle handle = granted(ask());
        CompletableFuture<List<LeaseHandle>> waiter = ask();
        engine.drain();
        assertThatThrownBy(waiter::join).hasMessageContaining("shutting down");
        assertThatThrownBy(ask()::join).hasMessageContaining("shutting down");
        granted(engine.acquire(List.of("free"), OPTIONS, SECONDS.toNanos(60), null))
                .release();
        advance(3000);
        assertThat(handle.isHeld()).isTrue();
        assertThat(engine.isEmpty()).isFalse();
        handle.release();
        advance(20);
        assertThat(engine.isEmpty()).isTrue();
    }

    private List<CompletableFuture<List<LeaseHandle>>> turnOfTwo() {
        LeaseHandle first = granted(ask());
        List<CompletableFuture<List<LeaseHandle>>> round = List.of(ask(), ask());
        first.release();
        granted(round.get(0));
        return round;
    }

    private CompletableFuture<List<LeaseHandle>> ask() {
        return engine.acquire(List.of("k"), OPTIONS, SECONDS.toNanos(60), null);
    }

    private LeaseHandle granted(CompletableFuture<List<LeaseHandle>> wait) {
        advance(2);
        return wait.getNow(List.of()).get(0);
    }

    private void advance(long millis) {
        clock.advance(millis, () -> {});
    }
}
