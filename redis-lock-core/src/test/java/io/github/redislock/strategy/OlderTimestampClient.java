package io.github.redislock.strategy;

import org.springframework.data.redis.core.StringRedisTemplate;

/** The timestamp protocol as hand-written code sends it: command by command, on its own clock, with no TTL. */
record OlderTimestampClient(StringRedisTemplate redis) {

    boolean lock(String key, String deadline) {
        if (redis.opsForValue().setIfAbsent(key, deadline)) {
            return true;
        }
        String seen = redis.opsForValue().get(key);
        return seen != null
                && Long.parseLong(seen) < System.currentTimeMillis()
                && seen.equals(redis.opsForValue().getAndSet(key, deadline));
    }

    void unlock(String key, String deadline) {
        if (deadline.equals(redis.opsForValue().get(key))) {
            redis.delete(key);
        }
    }
}
