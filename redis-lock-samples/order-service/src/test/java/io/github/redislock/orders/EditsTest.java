package io.github.redislock.orders;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.strategy.InMemoryRedisLock;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EditsTest {

    @AutoClose
    final InMemoryRedisLock lock = new InMemoryRedisLock();

    final Edits edits = new Edits(lock);

    @Test
    void anEditorKeepsTheItemUntilTheyStopOrFallSilent() {
        assertThat(edits.edit(1, "first")).isEqualTo("first");
        for (int request = 0; request < 3; request++) {
            lock.advance(Duration.ofSeconds(40));
            assertThat(edits.edit(1, "second")).isEqualTo("first");
            assertThat(edits.edit(1, "first")).isEqualTo("first");
        }

        lock.advance(Duration.ofSeconds(61));
        assertThat(edits.edit(1, "second")).isEqualTo("second");

        edits.stop(1, "second");
        assertThat(edits.edit(1, "first")).isEqualTo("first");
    }
}
