package io.github.redislock.annotation;

import io.github.redislock.Limits;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.StringUtils;

/** A cron tick is named by the time that it was due, which every instance works out alike, whatever its clock shows. */
@RequiredArgsConstructor
final class CronTicks implements Ticks {

    record Cron(CronExpression expression, ZoneId zone) {

        static Cron of(String expression, String zone) {
            return new Cron(
                    CronExpression.parse(expression),
                    zone.isEmpty()
                            ? ZoneId.systemDefault()
                            : StringUtils.parseTimeZoneString(zone).toZoneId());
        }
    }

    /** A scheduler sleeps by another clock than the time of day, and can wake a little early. */
    private static final Duration EARLY = Duration.ofMillis(250);

    /** How far apart instances may be. */
    static final Duration SKEW = Duration.ofMinutes(5);

    /** The id of a mark. One of 0.2.0 has another. */
    private static final String MARK = "recorded";

    private static final long LOOK_BACK_SECONDS = Limits.MAX_PERIOD.toSeconds();

    private final List<Cron> crons;
    private final Clock clock;

    @Override
    public boolean runIfDue(Arrival arrival) {
        Instant now = clock.instant().plus(EARLY);
        Instant due = lastDue(now);
        if (due == null) { // The schedule is turned off, so this call came from somewhere else.
            return arrival.run(arrival.newTick(), Duration.ZERO, () -> true, () -> {});
        }
        Duration untilTheNext = Duration.between(now, Objects.requireNonNullElse(nextDue(now), now));
        String key = arrival.name() + ":tick:" + due.getEpochSecond();
        long millis = Math.min(untilTheNext.plus(SKEW).toMillis(), Limits.MAX_PERIOD.toMillis());

        return arrival.run(due, untilTheNext, () -> Ticks.mark(arrival.lock(), key, MARK, millis), () -> {});
    }

    /** A cron expression only looks forward, so this bisects for the latest second from which it finds a tick by now. */
    private @Nullable Instant lastDue(Instant now) {
        Instant due = null;
        for (long low = now.getEpochSecond() - LOOK_BACK_SECONDS, high = now.getEpochSecond(); low < high; ) {
            long middle = (low + high) / 2;
            Instant next = nextDue(Instant.ofEpochSecond(middle));
            if (next != null && !next.isAfter(now)) {
                due = next;
                low = next.getEpochSecond();
            } else {
                high = middle;
            }
        }
        return due;
    }

    private @Nullable Instant nextDue(Instant after) {
        return crons.stream()
                .flatMap(cron -> Stream.ofNullable(cron.expression().next(after.atZone(cron.zone()))))
                .map(ZonedDateTime::toInstant)
                .min(Comparator.naturalOrder())
                .orElse(null);
    }
}
