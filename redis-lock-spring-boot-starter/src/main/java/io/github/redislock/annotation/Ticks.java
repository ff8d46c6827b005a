package io.github.redislock.annotation;

import io.github.redislock.RedisLock;
import java.lang.reflect.Method;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.format.annotation.DurationFormat;
import org.springframework.format.datetime.standard.DurationFormatterUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;

/**
 * Says which tick of its job a call of a scheduled method is for.
 *
 * <p>A run also leaves a mark, which is a named lock. Marks measure periods by Redis's clock, and are all that an instance
 * of 0.2.0 reads or writes.
 */
interface Ticks {

    /** Returns whether the call was for this schedule, so that it must not count for another too. */
    boolean runIfDue(Arrival arrival);

    /** Makes a mark last for this long from now, whether or not an earlier attempt has set it. Returns false if another is there. */
    static boolean mark(RedisLock lock, String key, String id, long millis) {
        return lock.tryLock(key, id, millis) || lock.extendLock(key, id, millis);
    }

    static Set<Scheduled> schedulesOf(Method method) {
        return AnnotatedElementUtils.getMergedRepeatableAnnotations(method, Scheduled.class, Schedules.class);
    }

    /** Reads the schedules as Spring does. Nothing tells which of them has made a call, so it is for the first that is due. */
    static Ticks of(Method method, ConfigurableBeanFactory beans) {
        EmbeddedValueResolver resolver = new EmbeddedValueResolver(beans);
        UnaryOperator<String> resolve =
                text -> Objects.toString(resolver.resolveStringValue(text), "").strip();
        List<CronTicks.Cron> crons = new ArrayList<>();
        List<Ticks> all = new ArrayList<>();
        Set<Scheduled> schedules = schedulesOf(method);
        for (Scheduled schedule : schedules) {
            String cron = resolve.apply(schedule.cron());
            if (cron.isEmpty()) {
                all.add(periodic(
                        schedule, resolve, all.isEmpty() ? ":tick" : ":tick+" + all.size(), schedules.size() > 1));
            } else if (!cron.equals(Scheduled.CRON_DISABLED)) {
                crons.add(CronTicks.Cron.of(cron, resolve.apply(schedule.zone())));
            }
        }
        if (!crons.isEmpty() || all.isEmpty()) {
            all.add(new CronTicks(crons, Clock.systemUTC()));
        }
        return arrival -> all.stream().anyMatch(ticks -> ticks.runIfDue(arrival));
    }

    private static Ticks periodic(
            Scheduled schedule, UnaryOperator<String> resolve, String suffix, boolean besideOthers) {
        Duration rate = period(schedule.fixedRate(), resolve.apply(schedule.fixedRateString()), schedule.timeUnit());
        Duration delay = period(schedule.fixedDelay(), resolve.apply(schedule.fixedDelayString()), schedule.timeUnit());
        if (rate != null) {
            return new PeriodicTicks(PeriodicTicks.Kind.RATE, rate, suffix);
        }
        if (delay != null) {
            return new PeriodicTicks(PeriodicTicks.Kind.DELAY, delay, suffix);
        }
        Ticks once = new PeriodicTicks(PeriodicTicks.Kind.ONCE, CronTicks.SKEW, suffix);
        Duration wait =
                period(schedule.initialDelay(), resolve.apply(schedule.initialDelayString()), schedule.timeUnit());
        return besideOthers ? forTheFirstCallAfter(Objects.requireNonNullElse(wait, Duration.ZERO), once) : once;
    }

    /** Its mark soon expires, and every later call for another schedule would then count for it too. */
    private static Ticks forTheFirstCallAfter(Duration wait, Ticks once) {
        Instant due = Instant.now().plus(wait);
        AtomicBoolean called = new AtomicBoolean();
        return arrival -> {
            boolean ours = !Instant.now().isBefore(due) && called.compareAndSet(false, true);
            if (ours) {
                once.runIfDue(arrival);
            }
            return ours;
        };
    }

    private static @Nullable Duration period(long number, String text, TimeUnit unit) {
        if (number >= 0) {
            return Duration.of(number, unit.toChronoUnit());
        }
        return text.isEmpty()
                ? null
                : DurationFormatterUtils.detectAndParse(text, DurationFormat.Unit.fromChronoUnit(unit.toChronoUnit()));
    }
}
