package io.github.redislock.annotation;

import io.github.redislock.Limits;
import io.github.redislock.RedisLock;
import java.lang.reflect.Method;
import java.time.Clock;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;

/**
 * Lets a scheduled method run once for each tick, across instances. The first to arrive marks the tick with a key that
 * it does not release. This is asked under the method's own lock, so runs never overlap.
 */
interface Ticks {

    /** One arrival of the scheduler. */
    interface Tick {

        /** Returns false if it has had its run. */
        boolean claim(RedisLock lock, String key);

        default void ended(RedisLock lock, String key) {}
    }

    /** Called as the scheduler arrives, before any wait for the lock. */
    Tick now();

    static Set<Scheduled> schedulesOf(Method method) {
        return AnnotatedElementUtils.getMergedRepeatableAnnotations(method, Scheduled.class, Schedules.class);
    }

    /** Reads the schedule as Spring does. */
    static Ticks of(Method method, ConfigurableBeanFactory beans) {
        EmbeddedValueResolver resolver = new EmbeddedValueResolver(beans);
        UnaryOperator<String> resolve =
                text -> Objects.toString(resolver.resolveStringValue(text), "").strip();
        Set<Scheduled> schedules = schedulesOf(method);
        if (schedules.stream()
                .noneMatch(schedule -> resolve.apply(schedule.cron()).isEmpty())) {
            return new CronTicks(
                    schedules.stream()
                            .filter(schedule -> !resolve.apply(schedule.cron()).equals(Scheduled.CRON_DISABLED))
                            .map(schedule ->
                                    CronTicks.Cron.of(resolve.apply(schedule.cron()), resolve.apply(schedule.zone())))
                            .toList(),
                    Clock.systemUTC());
        } else if (schedules.size() > 1) {
            throw new IllegalArgumentException("oncePerTick needs cron schedules only, or one fixed rate or delay");
        }
        Scheduled schedule = schedules.iterator().next();
        Duration rate = period(schedule.fixedRate(), resolve.apply(schedule.fixedRateString()), schedule.timeUnit());
        Duration period = rate != null
                ? rate
                : period(schedule.fixedDelay(), resolve.apply(schedule.fixedDelayString()), schedule.timeUnit());
        if (period == null) {
            throw new IllegalArgumentException("oncePerTick needs a cron, a fixed rate or a fixed delay");
        }
        return new PeriodicTicks(Limits.period("the period of a oncePerTick method", period), rate == null);
    }

    private static @Nullable Duration period(long number, String text, TimeUnit unit) {
        if (number >= 0) {
            return Duration.of(number, unit.toChronoUnit());
        }
        return text.isEmpty() ? null : DurationStyle.detectAndParse(text, unit.toChronoUnit());
    }
}
