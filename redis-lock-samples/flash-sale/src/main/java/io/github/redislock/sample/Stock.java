package io.github.redislock.sample;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import lombok.RequiredArgsConstructor;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.stereotype.Component;

/** Reads the stock, decides and writes it back. That is wrong for two callers at once, which is the point. */
@Component
@RequiredArgsConstructor
class Stock {

    record Count(long left, long sold) {}

    private final StringRedisTemplate redis;

    void reset(String sale, int items) {
        write(sale, "left", items);
        write(sale, "sold", 0);
    }

    boolean sellOne(String sale) {
        long left = read(sale, "left");
        if (left <= 0) {
            return false;
        }
        LockSupport.parkNanos(2_000_000); // Taking the payment.
        write(sale, "left", left - 1);
        redis.opsForValue().increment(key(sale, "sold"));
        return true;
    }

    Count count(String sale) {
        return new Count(read(sale, "left"), read(sale, "sold"));
    }

    private long read(String sale, String field) {
        return Long.parseLong(Objects.requireNonNullElse(redis.opsForValue().get(key(sale, field)), "0"));
    }

    private void write(String sale, String field, long value) {
        redis.opsForValue().set(key(sale, field), Long.toString(value), Duration.ofHours(1));
    }

    private static String key(String sale, String field) {
        return "flash-sale:" + field + ":" + sale;
    }
}
