package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.redislock.Limits;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Rig;
import io.github.redislock.testkit.Relay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Releases of a named lock that meet a request which is sent again, or a taker that does not hear of them. */
class NamedReleaseRacesTest extends NamedLockRaces {

    final Relay link = rig.relay(server);

    @Test
    void anExtensionThatWasSentAgainAfterAReleaseSurvivesARestart() {
        RedisLock extender = process(link.port(), PATIENT);
        RedisLock taker = process(server.port(), PATIENT);
        taker.tryLock("k", "ann", MINUTE);
        link.stallReplies();
        CompletableFuture<Boolean> sentTwice = inThread(() -> extender.extendLock("k", "ann", HOUR));
        eventually(() -> millisLeft() > HOUR - MINUTE);
        assertThat(taker.releaseLock("k", "ann") && taker.tryLock("k", "ann", HOUR))
                .isTrue();
        link.cut();
        link.heal();
        assertThat(sentTwice.join()).isTrue();

        server.restart();
        awaitRecovery(taker);

        assertThat(taker.tryLock("k", "bob", HOUR)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLockThatWasAskedForAgainAfterAReleaseSurvivesARestart(boolean forced) {
        RedisLock taker = process(link.port(), PATIENT);
        RedisLock other = process(server.port(), PATIENT);
        link.stallReplies();
        CompletableFuture<Boolean> sentTwice = inThread(() -> taker.tryLock("k", "ann", HOUR));
        eventually(() -> millisLeft() > 0);
        assertThat(forced ? other.admin().forceRelease("k") : other.releaseLock("k", "ann"))
                .isTrue();
        link.cut();
        link.heal();
        assertThat(sentTwice.join()).isTrue();
        assertThat(other.holderOf("k")).contains("ann");

        server.restart();
        awaitRecovery(other);

        assertThat(other.tryLock("k", "bob", HOUR)).isFalse();
    }

    /** The taker checks each lock every three seconds, so there are several keys. */
    @Test
    void locksUnderTwoIdsStayReleasedThoughTheirTakerHeardOfNeither() {
        RedisLock taker = process(link.port(), PATIENT);
        RedisLock other = process(server.port(), PATIENT);
        List<String> keys = List.of("a", "b", "c", "d", "e", "f");
        eventually(() -> ((List<?>) server.call("PUBSUB", "CHANNELS", "lock:wake:*")).size() == 2);
        link.silenceSubscriptions();
        for (String key : keys) {
            for (String id : List.of("ann", "bob")) {
                assertThat(taker.tryLock(key, id, HOUR) && other.releaseLock(key, id))
                        .isTrue();
            }
        }

        link.refuse();
        server.restart();
        eventually(() -> ((List<?>) server.call("KEYS", "*}t?")).size() >= keys.size());
        link.heal();
        awaitRecovery(other);

        assertThat(keys).allSatisfy(key -> assertThat(other.holderOf(key)).isEmpty());
    }

    @Test
    void anUnansweredExtensionThatWasReplacedDoesNotComeBack() {
        RedisLock lock = process(link.port(), Rig.ENDLESS_GRACE.withCommandTimeout(Rig.TIMEOUT));
        lock.tryLock("k", "ann", MINUTE);
        extendUnanswered(lock);
        server.call("SAVE");
        assertThat(lock.extendLock("k", "ann", MINUTE)).isTrue();
        extendUnanswered(lock);
        assertThat(lock.extendLock("k", "ann", 1)).isTrue();
        eventually(() -> lock.holderOf("k").isEmpty());

        server.restartFromSnapshot();
        awaitRecovery(lock);

        assertThat(lock.holderOf("k")).isEmpty();
    }

    @Test
    void aReleaseThatIsSentAgainSparesALockThatWasExtendedMeanwhile() {
        RedisLock releaser = process(link.port(), PATIENT);
        RedisLock other = process(server.port(), PATIENT);
        releaser.tryLock("k", "ann", HOUR);
        link.holdBack("release_named");
        CompletableFuture<Boolean> released = inThread(() -> releaser.releaseLock("k", "ann"));
        eventually(link::sprung);
        throughout(Duration.ofMillis(500), () -> other.extendLock("k", "ann", HOUR));
        link.cut();
        link.heal();

        released.join();

        assertThat(other.holderOf("k")).contains("ann");
    }

    @Test
    void aHugeExpiryIsRefusedAndTheLongestSurvivesARestart() {
        RedisLock lock = process(server.port(), PATIENT);
        lock.tryLock("k", "ann", MINUTE);
        for (long huge : List.of(Long.MAX_VALUE, Duration.ofDays(300 * 365).toMillis())) {
            assertThatIllegalArgumentException().isThrownBy(() -> lock.extendLock("k", "ann", huge));
        }
        assertThat(lock.extendLock("k", "ann", Limits.MAX_PERIOD.toMillis())).isTrue();

        server.restart();
        awaitRecovery(lock);

        assertThat(millisLeft()).isGreaterThan(Limits.MAX_PERIOD.toMillis() - MINUTE);
    }

    private void extendUnanswered(RedisLock lock) {
        link.stallReplies();
        CompletableFuture<Boolean> answer = inThread(() -> lock.extendLock("k", "ann", HOUR));
        eventually(() -> millisLeft() > HOUR - MINUTE);
        link.refuse();
        assertThat(catchThrowable(answer::join)).hasCauseInstanceOf(LockUnavailableException.class);
        link.heal();
        awaitRecovery(lock);
    }

    private long millisLeft() {
        return (Long) server.call("PTTL", "lock:k");
    }
}
