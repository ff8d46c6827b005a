package io.github.redislock.internal.transport.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.redislock.LockSettings;
import io.github.redislock.internal.transport.redis.KeyNames.UpTo;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.util.JedisClusterCRC16;

class KeyNamesTest {

    @Test
    void helpersStartWithThePrefixShareTheSlotAndAreNoLocksKey() {
        Random random = new Random(20261231);
        int accepted = 0;
        for (int i = 0; i < 30_000; i++) {
            String prefix = text(random, random.nextInt(5));
            if (catchThrowable(() -> LockSettings.defaults().withKeyPrefix(prefix)) != null) {
                continue;
            }
            accepted++;
            String name = text(random, 1 + random.nextInt(8));
            KeyNames names = new KeyNames(prefix);
            KeyNames.SlotKeys keys = names.of(name);
            List<byte[]> all = new ArrayList<>();
            keys.appendTo(all, UpTo.SHARES);
            all.addAll(
                    List.of(names.recoveryRecord(keys.slot()), names.members(keys.slot()), names.ledger(keys.slot())));
            assertThat(names.nameIn(all.get(0))).contains(name);
            for (byte[] key : all) {
                assertThat(JedisClusterCRC16.getSlot(key))
                        .as("%s + %s", prefix, name)
                        .isEqualTo(keys.slot());
                assertThat(new String(key, UTF_8)).startsWith(prefix);
            }
            assertThat(all.subList(1, 7))
                    .allMatch(helper -> names.nameIn(helper).isEmpty());
        }
        assertThat(accepted).isGreaterThan(10_000);
    }

    @Test
    void thePrefixIsLiteralInAPattern() {
        assertThat(new KeyNames("a*[b]?\\").pattern()).isEqualTo("a\\*\\[b\\]\\?\\\\*");
    }

    private static String text(Random random, int length) {
        return random.ints(length, 0, 9)
                .mapToObj(index -> "{}{}ab:ÿ库".substring(index, index + 1))
                .collect(Collectors.joining());
    }
}
