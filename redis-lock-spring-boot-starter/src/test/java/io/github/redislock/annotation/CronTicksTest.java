package io.github.redislock.annotation;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.strategy.InMemoryRedisLock;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Cron ticks on clocks that disagree. */
class CronTicksTest {

    @AutoClose
    final InMemoryRedisLock lock = new InMemoryRedisLock();

    @ParameterizedTest
    @CsvSource({
        "*/2 * * * * *, 2030-01-01T00:00:02Z, 2030-01-01T00:00:03.700Z, 2030-01-01T00:00:04Z",
        "0 0 3 * * *, 2030-01-01T02:00:00Z, 2030-01-01T20:00:00Z, 2030-01-02T02:00:00Z",
        "0 0 0 29 2 *, 2028-02-28T23:00:00Z, 2031-01-01T00:00:00Z, 2032-02-28T23:00:00Z"
    })
    void anEarlyAndALateInstanceNameTheSameTick(String cron, Instant due, Instant late, Instant next) {
        assertThat(claims(cron, due.minusMillis(100))).isTrue();
        assertThat(claims(cron, due)).isFalse();
        assertThat(claims(cron, late)).isFalse();
        assertThat(claims(cron, next)).isTrue();
        assertThat(claims(cron, due.plusMillis(5)))
                .as("an instance whose clock is a whole tick behind")
                .isFalse();
    }

    private boolean claims(String cron, Instant itsTime) {
        return new CronTicks(List.of(CronTicks.Cron.of(cron, "Europe/Paris")), Clock.fixed(itsTime, ZoneOffset.UTC))
                .runIfDue(
                        new Arrival(lock, "job", lock.mutex("job"), Duration.ZERO, () -> {}, busy -> {}, after -> {}));
    }
}
