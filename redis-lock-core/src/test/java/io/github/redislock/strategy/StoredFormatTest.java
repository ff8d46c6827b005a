package io.github.redislock.strategy;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Pins what is stored in Redis, which later versions must go on honouring. */
class StoredFormatTest {

    private static final String ID = "rl1\\|application\\|\\d+@[^|]+\\|[0-9a-z]+";

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();

    @Test
    void aTokenLockItsQueueAndItsCounter() throws Exception {
        RedisLock holder = rig.lock(Stack.TOKEN_JEDIS, server.port());
        LockHandle handle = holder.mutex("stock").acquire(Rig.LONG);
        rig.lock(Stack.TOKEN_JEDIS, server.port()).shared("stock").acquireAsync(Rig.LONG);
        Rig.awaitQueue(holder, "stock", 1);

        assertThat((String) server.call("GET", "lock:stock")).matches(ID + "\\|\\d+");
        assertThat(onHelper("f", "GET")).isEqualTo("" + handle.fencingToken());
        assertThat(onHelper("qstock", "ZRANGE", 0, -1).toString()).matches("\\[~(rlock:wake:" + ID + "), \\1]");
    }

    @Test
    void aTimestampLocksRecord() {
        rig.lock(Stack.TIMESTAMP_JEDIS, server.port()).tryLock("stock", "me", 30_000);
        Object deadline = server.call("GET", "lock:stock");
        assertThat(onHelper("rstock", "HMGET", "value", "owner", "until")).isEqualTo(List.of(deadline, "me", deadline));
        assertThat(onHelper("rstock", "HMGET", "attempt", "since").toString())
                .matches("\\[" + ID + "\\|\\d+, \\d{16}]");
    }

    @Test
    void aRecordKeepsNothingOfOneWhoseLockWasDeleted() {
        onHelper("rstock", "HSET", "value", "1", "until", "1", "permits", "4", "sharer", "gone");

        rig.lock(Stack.TOKEN_JEDIS, server.port()).tryLock("stock", "me", 30_000);

        assertThat(onHelper("rstock", "HKEYS")).isEqualTo(List.of("value", "owner", "attempt", "since"));
    }

    @Test
    void aSemaphoresShares() throws Exception {
        rig.lock(Stack.TOKEN_JEDIS, server.port())
                .semaphore("stock", 4)
                .expiringAfter(Rig.LONG)
                .acquire(Rig.LONG);
        Object deadline = server.call("GET", "lock:stock");
        assertThat(onHelper("rstock", "HMGET", "value", "permits", "until"))
                .isEqualTo(List.of(deadline, "4", deadline));
        assertThat((List<?>) onHelper("sstock", "ZRANGEBYSCORE", deadline, deadline))
                .singleElement()
                .asString()
                .matches(ID + "\\|\\d+/4");
    }

    @Test
    void tokensStayAboveACounterThatIsAheadOfTheClock() {
        long ahead = (System.currentTimeMillis() + 3_600_000) * 1000 + 1;
        onHelper("f", "SET", ahead);
        assertThat(rig.lock(Stack.TOKEN_JEDIS, server.port()).mutex("stock").call(Rig.LONG, Lease::fencingToken))
                .isEqualTo(ahead + 1);
        assertThat((Long) onHelper("f", "TTL")).isBetween(3600L, 3660L);
    }

    /** Waiters in one process take turns on one lease, with tokens that were reserved together. */
    @Test
    void theCounterCoversEveryTokenThatIsGivenOut() {
        RedisLock lock = rig.lock(Stack.TOKEN_JEDIS, server.port());
        server.call("CLIENT", "PAUSE", 100);

        List<CompletableFuture<Long>> margins = Stream.generate(() -> lock.mutex("stock")
                        .acquireAsync(Rig.LONG)
                        .thenApply(handle -> {
                            try (handle) {
                                return Long.parseLong((String) onHelper("f", "GET")) - handle.fencingToken();
                            }
                        }))
                .limit(40)
                .toList();

        assertThat(margins)
                .map(CompletableFuture::join)
                .allMatch(margin -> margin >= 0)
                .anyMatch(margin -> margin > 0);
    }

    @Test
    void theLedgerTheRecoveryRecordAndTheMemberList() {
        server.call("CONFIG", "SET", "maxmemory-policy", "volatile-lru");
        server.call("CONFIG", "SET", "maxmemory", "100mb");
        rig.lock(Stack.TOKEN_JEDIS, server.port()).tryLock("stock", "me", 30_000);
        String read = "return redis.call(ARGV[2], 'lock:\\255{1bz}' .. ARGV[1], unpack(ARGV, 3))";
        Object epoch = server.call("EVAL", read, 0, "c", "HGET", "epoch");

        assertThat((List<?>) server.call("EVAL", read, 0, "c", "HKEYS"))
                .map(String::valueOf)
                .containsExactlyInAnyOrder(
                        "epoch",
                        "server",
                        "behind",
                        "call",
                        "cause",
                        "open",
                        "calling",
                        "absent",
                        "copy",
                        "recovering",
                        "began",
                        "from",
                        "grace",
                        "complete",
                        "full",
                        "ended",
                        "version",
                        "eviction",
                        "floor",
                        "at");
        assertThat(server.call(
                                "EVAL",
                                read,
                                0,
                                "c",
                                "HMGET",
                                "epoch",
                                "server",
                                "call",
                                "cause",
                                "open",
                                "grace",
                                "eviction")
                        .toString())
                .matches("\\[\\d{16}, \\p{XDigit}{80}, , FIRST_START, 0-16383, 10000, 1]");
        assertThat(server.call("EVAL", read, 0, "m", "ZRANGE", 0, -1, "WITHSCORES")
                        .toString())
                .matches("\\[e" + epoch + ", 2, a(10000 " + ID + "), \\d, h\\1, \\d{13}]");
        // The byte 0xFF is not text, and is read as the replacement character.
        assertThat(server.call("EVAL", read, 0, "e", "ZRANGE", 0, -1).toString().replace('\uFFFD', '^'))
                .matches("\\[lock:stock\\^\\d{13}\\^\\^me\\^me\\^" + ID + "\\|\\d+\\^\\d{16}\\^, \\^" + epoch + "]");
    }

    private Object onHelper(String suffix, Object... command) {
        String script = "return redis.call(ARGV[2], 'lock:\\255{7x6}' .. ARGV[1], unpack(ARGV, 3))";
        return server.call(Stream.concat(Stream.of("EVAL", script, 0, suffix), Stream.of(command))
                .toArray());
    }
}
