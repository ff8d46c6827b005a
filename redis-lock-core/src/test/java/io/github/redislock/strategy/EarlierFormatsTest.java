package io.github.redislock.strategy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockHandle;
import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.core.io.ClassPathResource;

/** Locks that 0.1.0 and 0.2.0 stored are honoured. {@link StoredFormatTest} pins what is written for them to read. */
class EarlierFormatsTest {

    @AutoClose
    final Rig rig = new Rig();

    final long now = System.currentTimeMillis();

    @ParameterizedTest
    @CsvSource({
        "1, 7, TOKEN_LETTUCE, noeviction",
        "1, 7, TIMESTAMP_JEDIS, noeviction",
        "1, 7, TOKEN_JEDIS, volatile-lru",
        "2, 10, TOKEN_LETTUCE, volatile-lru",
        "2, 10, TIMESTAMP_JEDIS, allkeys-lru"
    })
    void everyFormIsHonoured(int format, int count, Stack stack, String policy) throws IOException {
        RedisServer server = rig.server("maxmemory 100mb", "maxmemory-policy " + policy);
        RedisLock lock = rig.lock(stack, server.port());
        String fixtures = new ClassPathResource("format-" + format + ".txt").getContentAsString(UTF_8);
        List<String> forms = Stream.of(fixtures.split("\n\n")).skip(1).toList();
        assertThat(forms).hasSize(count);

        for (String form : forms) {
            String name = form.lines().findFirst().orElseThrow();
            form.lines().skip(1).forEach(command -> store(server, command));

            assertThat(lock.mutex("stock").tryAcquire()).as(name).isEmpty();
            assertThat(lock.tryLock("stock", "other", 1000)).as(name).isFalse();
            assertThat(entersAndLeaves(lock.shared("stock"))).as(name).isEqualTo(name.endsWith("shared lock"));
            assertThat(entersAndLeaves(lock.semaphore("stock", 2))).as(name).isEqualTo(name.endsWith("semaphore"));
            assertThat(Rig.admin(lock).describe("stock").stream().flatMap(held -> held.holders().stream()))
                    .as(name)
                    .hasSize(name.equals("queue") ? 0 : name.endsWith("shared lock") ? 2 : 1)
                    .allMatch(holder -> holder.application().equals("old"));
            assertThat(lock.releaseLock("stock", "request")).as(name).isEqualTo(name.endsWith("tryLock"));

            store(server, "DEL lock:stock ^qstock ^rstock ^sstock");
            store(server, "ZREMRANGEBYLEX LEDGER [lock (locl");
        }
    }

    private static boolean entersAndLeaves(Lockable lock) {
        Optional<LockHandle> handle = lock.tryAcquire();
        handle.ifPresent(LockHandle::close);
        return handle.isPresent();
    }

    private void store(RedisServer server, String command) {
        String filled = command.replace("ID", "rl1|old|7@host|x")
                .replace("END", "" + (now + 60_000))
                .replace("NOW", "" + now * 1000);
        String script = "for i, part in ipairs(ARGV) do ARGV[i] = part:gsub('^%^', 'lock:\\255{7x6}')"
                + ":gsub('^LEDGER$', 'lock:\\255{1bz}e'):gsub('\\\\', '\\255') end "
                + "return redis.call(unpack(ARGV))";
        server.call(Stream.concat(Stream.of("EVAL", script, 0), Stream.of(filled.split(" ")))
                .toArray());
    }
}
