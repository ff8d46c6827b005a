package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Rig;
import io.github.redislock.testkit.Relay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Extensions of a named lock that meet a lost reply, a release that is on its way, or a process that has gone. */
class ExtensionRacesTest extends NamedLockRaces {

    final Relay takersLink = rig.relay(server);
    final Relay extendersLink = rig.relay(server);

    @Test
    void aReleaseThatIsRetriedSparesALockThatWasExtendedSince() {
        RedisLock taker = process(takersLink.port(), Rig.ENDLESS_GRACE);
        RedisLock other = process(server.port(), PATIENT);
        assertThat(taker.tryLock("k", "ann", HOUR)).isTrue();
        takersLink.refuse();
        assertThatThrownBy(() -> taker.releaseLock("k", "ann")).isInstanceOf(LockUnavailableException.class);
        assertThat(other.extendLock("k", "ann", HOUR) || other.tryLock("k", "ann", HOUR))
                .isTrue();

        takersLink.heal();
        awaitRecovery(taker);

        throughout(ofSeconds(2), () -> !other.tryLock("k", "bob", HOUR));
    }

    /** Both are held back by a recovery, and then reach Redis in one script. */
    @Test
    void aReleaseThatIsSentForTheFirstTimeFreesWhatWasExtendedJustBefore() {
        RedisLock lock = process(server.port(), PATIENT);
        process(takersLink.port(), PATIENT).tryLock("k", "ann", HOUR);
        takersLink.refuse();
        server.restart();
        eventually(() -> lock.admin().status().obstacle().orElse("").contains("recovering"));
        CompletableFuture<Boolean> extended = inThread(() -> lock.extendLock("k", "ann", HOUR));
        throughout(Duration.ofMillis(300), () -> !extended.isDone());
        CompletableFuture<Boolean> released = inThread(() -> lock.releaseLock("k", "ann"));
        throughout(Duration.ofMillis(300), () -> !released.isDone());

        takersLink.heal();

        assertThat(List.of(extended.join(), released.join())).containsOnly(true);
        assertThat(lock.holderOf("k")).isEmpty();
    }

    @Test
    void theSecondReleaseAfterARecoverySparesALaterExtension() {
        RedisLock taker = process(takersLink.port(), Rig.ENDLESS_GRACE);
        RedisLock extender = process(extendersLink.port(), PATIENT);
        taker.tryLock("k", "ann", MINUTE);
        extender.extendLock("k", "ann", HOUR);
        extendersLink.refuse();
        server.restart();
        eventually(() -> server.call("EXISTS", "lock:k").equals(1L));
        assertThat(taker.releaseLock("k", "ann")).isTrue();
        throughout(ofSeconds(2), () -> server.call("EXISTS", "lock:k").equals(0L)); // The taker answers the roll call.
        takersLink.refuse();
        extendersLink.heal();
        awaitRecovery(extender);
        assertThat(extender.extendLock("k", "ann", HOUR) || extender.tryLock("k", "ann", HOUR))
                .isTrue();

        takersLink.heal();
        awaitRecovery(taker);

        throughout(ofSeconds(2), () -> !extender.tryLock("k", "bob", HOUR));
    }

    @Test
    void anExtensionThatGotNoAnswerLeavesEitherExpiryThroughARestart() {
        RedisLock taker = process(takersLink.port(), Rig.ENDLESS_GRACE);
        RedisLock other = process(server.port(), PATIENT);
        taker.tryLock("k", "ann", MINUTE);
        assertThat(taker.extendLock("k", "ann", 10 * MINUTE)).isTrue();
        CompletableFuture<Boolean> unanswered = extendUnanswered(taker, takersLink);
        takersLink.refuse();
        assertThat(catchThrowable(unanswered::join)).hasCauseInstanceOf(LockUnavailableException.class);
        server.call("SAVE");

        server.restartFromSnapshot();
        takersLink.heal();
        awaitRecovery(other);

        assertThat(other.tryLock("k", "bob", HOUR)).isFalse();
    }

    @Test
    void anUnansweredExtensionKeepsALockThatAnotherHasExtendedBefore() {
        RedisLock taker = process(takersLink.port(), Rig.ENDLESS_GRACE);
        RedisLock extender = process(server.port(), PATIENT);
        taker.tryLock("k", "ann", MINUTE);
        taker.extendLock("k", "ann", 10 * MINUTE);
        extender.extendLock("k", "ann", 20 * MINUTE);
        CompletableFuture<Boolean> unanswered = extendUnanswered(taker, takersLink);
        takersLink.refuse();
        assertThat(catchThrowable(unanswered::join)).hasCauseInstanceOf(LockUnavailableException.class);
        server.call("SAVE");

        server.restartFromSnapshot();
        eventually(() -> server.call("KEYS", "*}tk") instanceof List<?> barred && !barred.isEmpty());
        takersLink.heal();

        awaitRecovery(extender);
        assertThat(extender.tryLock("k", "bob", HOUR)).isFalse();
    }

    @Test
    void aLockThatPassesBackAndForthLeavesLittleToReplay() {
        List<RedisLock> both = List.of(process(server.port(), PATIENT), process(server.port(), PATIENT));
        both.get(1).tryLock("k", "ann", HOUR);
        for (int turn = 0; turn < 400; turn++) {
            both.get(turn % 2).extendLock("k", "ann", HOUR);
        }

        server.restart();

        awaitRecovery(both.get(0));
        assertThat(both.get(0).holderOf("k")).contains("ann");
        assertThat(server.calls("pexpire")).isLessThan(50);
    }

    @Test
    void anExtensionThatWasSentAgainAfterAnotherSurvivesARestart() {
        RedisLock extender = process(extendersLink.port(), PATIENT);
        RedisLock taker = process(server.port(), PATIENT);
        taker.tryLock("k", "ann", MINUTE);
        CompletableFuture<Boolean> sentTwice = extendUnanswered(extender, extendersLink);
        assertThat(taker.extendLock("k", "ann", HOUR)).isTrue();
        extendersLink.cut();
        extendersLink.heal();
        assertThat(sentTwice.join()).isTrue();

        server.restart();
        awaitRecovery(taker);

        assertThat(taker.tryLock("k", "bob", HOUR)).isFalse();
    }

    @Test
    void aLockThatItsExtenderReleasedBeforeClosingDoesNotComeBack() {
        RedisLock taker = process(server.port(), Rig.DEFAULTS);
        RedisLock extender = process(server.port(), Rig.DEFAULTS);
        List<String> plain = IntStream.range(0, 20).mapToObj(i -> "plain" + i).toList();
        List<String> extended = IntStream.range(0, 20).mapToObj(i -> "k" + i).toList();
        List<String> all = Stream.concat(plain.stream(), extended.stream()).toList();
        all.forEach(key -> taker.tryLock(key, "ann", HOUR));
        extended.forEach(key -> extender.extendLock(key, "ann", HOUR));
        assertThat(all).allMatch(key -> extender.releaseLock(key, "ann"));
        extender.close();
        throughout(ofSeconds(1), () -> server.call("EXISTS", "lock:k0").equals(0L)); // Time for any message to arrive.

        server.restart();
        awaitRecovery(taker);

        assertThat(plain).allMatch(key -> taker.holderOf(key).isEmpty());
        assertThat(extended).allMatch(key -> taker.holderOf(key).isEmpty());
    }

    @Test
    @Tag("thorough")
    void anExtenderThatMissedTheRecoveryUndoesNoLaterExtension() {
        RedisLock taker = missedByTheExtender();
        assertThat(taker.extendLock("k", "ann", HOUR)).isTrue();

        extendersLink.heal();

        throughout(ofSeconds(8), () -> (Long) server.call("PTTL", "lock:k") > HOUR - MINUTE);
    }

    /** Returns the taker, once it has put its lock back and the grace has run out. */
    private RedisLock missedByTheExtender() {
        RedisLock taker = process(server.port(), Rig.DEFAULTS.withCommandTimeout(Rig.LONG));
        RedisLock extender = process(extendersLink.port(), Rig.DEFAULTS.withCommandTimeout(Rig.LONG));
        taker.tryLock("k", "ann", 2 * MINUTE);
        extender.extendLock("k", "ann", 2 * MINUTE);
        extender.extendLock("k", "ann", 2 * MINUTE);
        extendersLink.refuse();
        server.restart();
        awaitRecovery(taker);
        return taker;
    }

    /** Returns once Redis has made it last for an hour. The link then holds the reply back. */
    private CompletableFuture<Boolean> extendUnanswered(RedisLock lock, Relay link) {
        link.stallReplies();
        CompletableFuture<Boolean> answer = inThread(() -> lock.extendLock("k", "ann", HOUR));
        eventually(() -> (Long) server.call("PTTL", "lock:k") > HOUR - MINUTE);
        return answer;
    }
}
