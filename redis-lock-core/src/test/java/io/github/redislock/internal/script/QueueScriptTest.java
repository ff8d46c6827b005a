package io.github.redislock.internal.script;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.testkit.RedisServer;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The queue's hints, whose results the engine ignores, so that no other test would see them fail. */
class QueueScriptTest {

    @AutoClose
    final RedisServer server = RedisServer.start();

    @Test
    void anEarlyWakeUpSkipsTheDeadAndChangesNothingForTheLiving() {
        long now = System.currentTimeMillis();
        server.call("SET", "lock", "holder");
        server.call("ZADD", "queue", now * 1000, "mdead", now - 1, "~mdead");
        server.call("ZADD", "queue", now * 1000 + 1, "mlive", now + 60_000, "~mlive");

        List<?> reply = (List<?>) server.call(
                "EVAL",
                LockScript.source(false),
                2,
                "lock",
                "queue",
                now + 60_000,
                "20" + Call.wake().function());

        assertThat(reply.get(1)).isEqualTo(1L);
        assertThat(server.calls("publish")).isOne();
        assertThat(server.call("ZRANGE", "queue", 0, -1)).isEqualTo(List.of("~mdead", "~mlive", "mdead", "mlive"));
        assertThat(server.call("GET", "lock")).isEqualTo("holder");
    }
}
