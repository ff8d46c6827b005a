package io.github.redislock.sample;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.Leadership;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.RedisLocked;
import lombok.extern.slf4j.Slf4j;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Work that the shops do once between them: a job for each tick, and a leader. */
@Slf4j
@Component
class Housekeeping {

    private final Leadership leadership;

    Housekeeping(RedisLock lock) {
        this.leadership = lock.lead("dispatcher", lease -> {
            while (lease.isHeld()) {
                log.info("This instance dispatches, with token {}", lease.fencingToken());
                SECONDS.sleep(30);
            }
        });
    }

    @Scheduled(cron = "0 * * * * *")
    @RedisLocked(value = "report", oncePerTick = true)
    public void report() {
        log.info("This instance reports for this minute");
    }

    boolean leads() {
        return leadership.isLeader();
    }
}
