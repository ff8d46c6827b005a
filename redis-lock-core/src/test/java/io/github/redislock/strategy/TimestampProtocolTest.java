package io.github.redislock.strategy;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockException;
import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The faults that the timestamp protocol has when it is sent command by command. */
class TimestampProtocolTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();

    @ParameterizedTest
    @EnumSource
    void aRaceForAnExpiredValueHasOneWinnerWhoCanUnlock(Client client) {
        List<RedisLock> locks = List.of(lock(client), lock(client), lock(client));
        for (int round = 0; round < 20; round++) {
            server.call("SET", "lock:k", deadlineIn(-1000));
            long base = System.currentTimeMillis() + 30_000;
            List<String> winners = new CopyOnWriteArrayList<>();
            inParallel(9, thread -> {
                if (locks.get(thread % 3).lock("k", "" + (base + thread))) {
                    winners.add("" + (base + thread));
                }
            });
            assertThat(winners).containsExactly((String) server.call("GET", "lock:k"));
            locks.get(0).unlock("k", winners.get(0));
            assertThat(server.call("EXISTS", "lock:k")).isEqualTo(0L);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aKeyThatVanishesMidwayIsWonOrLeftUnwritten(Client client) {
        RedisLock lock = lock(client);
        for (int round = 0; round < 200; round++) {
            String key = "k" + round;
            String deadline = deadlineIn(30_000);
            String expired = deadlineIn(-1000);
            server.call("SET", "lock:" + key, expired);
            inParallel(2, thread -> {
                if (thread == 0) {
                    server.call(
                            "EVAL",
                            "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end",
                            1,
                            "lock:" + key,
                            expired);
                } else {
                    assertThat(lock.lock(key, deadline)).isTrue();
                }
            });
            assertThat(server.call("GET", "lock:" + key)).isEqualTo(deadline);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aLateOrResentUnlockSparesTheNextHolder(Client client) {
        Relay relay = rig.relay(server);
        RedisLock first = rig.lock(Stack.timestamp(client), Endpoint.at(relay.port()), LockSettings.defaults());
        RedisLock next = lock(client);
        String deadline = deadlineIn(300);
        first.lock("k", deadline);
        relay.holdBack("release");
        CompletableFuture<Void> unlock = CompletableFuture.runAsync(() -> first.unlock("k", deadline));
        eventually(() -> next.tryLock("k", "next", 30_000));
        relay.heal();
        unlock.join();
        first.unlock("k", deadline);
        assertThat(next.releaseLock("k", "next")).isTrue();
    }

    @ParameterizedTest
    @ValueSource(ints = {15, -15})
    void aSkewedClockNeitherTakesNorShortensALiveLock(int seconds) {
        Clock clock = Clock.offset(Clock.systemUTC(), ofSeconds(seconds));
        RedisLock skewed = rig.own(
                new TimestampRedisLock(rig.template(Client.LETTUCE, Endpoint.at(server.port())), Rig.DEFAULTS, clock));
        RedisLock right = lock(Client.JEDIS);
        assertThat(right.lock("theirs", deadlineIn(10_000))).isTrue();
        assertThat(skewed.lock("theirs", "" + (clock.millis() + 10_000))).isFalse();
        assertThat(skewed.lock("mine", "" + (clock.millis() + 10_000))).isTrue();
        assertThat(right.lock("mine", deadlineIn(10_000))).isFalse();
    }

    @ParameterizedTest
    @EnumSource
    void theSameDeadlineDoesNotMakeTheSameOwner(Client client) throws Exception {
        RedisLock lock = lock(client);
        lock.tryLock("id", "owner", 30_000);
        LockHandle handle = lock.mutex("handle").expiringAfter(Rig.LONG).acquire(Rig.LONG);
        for (String key : List.of("id", "handle")) {
            String sameDeadline = (String) server.call("GET", "lock:" + key);
            lock.unlock(key, sameDeadline);
            assertThat(lock.releaseLock(key, sameDeadline)).isFalse();
        }
        assertThat(lock.releaseLock("id", "owner")).isTrue();
        handle.close();
    }

    @ParameterizedTest
    @EnumSource
    void aValueThatIsNotANumberIsBusyWithATtlAndAnErrorWithout(Client client) {
        RedisLock lock = lock(client);
        server.call("SET", "lock:k", "text", "PX", 30_000);
        assertThat(lock.lock("k", deadlineIn(1000))).isFalse();
        server.call("PERSIST", "lock:k");
        assertThatThrownBy(() -> lock.lock("k", deadlineIn(1000)))
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContaining("lock:k");
    }

    @Test
    void anOlderLosersOverwriteEndsOurLeaseButLetsNoneOfUsInEarly() throws Exception {
        LockHandle holder =
                lock(Client.JEDIS).mutex("k").expiringAfter(Rig.LONG).acquire(Rig.LONG);
        RedisLock other = lock(Client.LETTUCE);
        server.call("GETSET", "lock:k", deadlineIn(-1));
        assertThat(other.mutex("k").tryAcquire()).isEmpty();
        assertThatThrownBy(holder::close).isInstanceOf(LockLostException.class);
        assertThat(other.mutex("k").tryAcquire()).isPresent();
    }

    private RedisLock lock(Client client) {
        return rig.lock(Stack.timestamp(client), server.port());
    }

    private static String deadlineIn(long millis) {
        return Long.toString(System.currentTimeMillis() + millis);
    }
}
