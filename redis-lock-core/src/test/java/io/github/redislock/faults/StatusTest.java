package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockAdmin;
import io.github.redislock.support.Client;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.ServerGroup;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the lock says of its own health. */
class StatusTest {

    @AutoClose
    final Rig rig = new Rig();

    @ParameterizedTest
    @EnumSource
    void itFollowsAnOutageAndTheGraceAfterIt(Client client) {
        RedisServer server = rig.server();
        LockAdmin admin = rig.lock(Stack.token(client), server.port()).admin();

        server.kill();
        eventually(() -> admin.status().obstacle().orElse("").contains("cannot be used"));
        server.launch();
        eventually(() -> admin.status().obstacle().orElse("").contains("restart-grace"));
        eventually(() -> admin.status().obstacle().isEmpty());
    }

    @Test
    void itNamesTheProtectionsInForce() {
        RedisServer primary = rig.own(ServerGroup.replicated(1, "maxmemory 100mb", "maxmemory-policy volatile-lru"))
                .servers()
                .get(0);

        assertThat(rig.lock(Stack.TOKEN_JEDIS, primary.port()).admin().status().protections())
                .containsEntry("replicaAcks", "1")
                .containsEntry("evictionLedger", "in use")
                .containsEntry("restartGrace", "2000 ms");
    }
}
