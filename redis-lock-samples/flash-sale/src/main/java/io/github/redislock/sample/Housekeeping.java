package io.github.redislock.sample;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.Leadership;
import io.github.redislock.RedisLock;
import io.github.redislock.SharedLeadership;
import io.github.redislock.annotation.RedisLocked;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Set;
import lombok.extern.slf4j.Slf4j;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Work that the shops do once between them: jobs, a leader, and partitions that are spread over them. */
@Slf4j
@Component
class Housekeeping {

    private static final List<String> TENANTS = List.of("north", "south");

    private final RedisLock lock;
    private final Leadership leadership;
    private final SharedLeadership partitions;

    Housekeeping(RedisLock lock) {
        this.leadership = lock.lead("dispatcher", lease -> {
            while (lease.isHeld()) {
                log.info("This instance dispatches, with token {}", lease.fencingToken());
                SECONDS.sleep(30);
            }
        });
        this.partitions = lock.leadEvenly("mail", List.of("mail:0", "mail:1", "mail:2", "mail:3"), lease -> {
            log.info("This instance sends {}", lease.key());
            SECONDS.sleep(30);
        });
        this.lock = lock;
    }

    @Scheduled(cron = "0 * * * * *")
    @RedisLocked(value = "report", oncePerTick = true)
    public void report() {
        log.info("This instance reports for this minute");
    }

    @Scheduled(cron = "0 0 * * * *")
    public void bill() {
        Instant hour = Instant.now().plusSeconds(60).truncatedTo(ChronoUnit.HOURS);
        for (String tenant : TENANTS) {
            lock.job("bill:" + tenant).runOnce(hour, lease -> log.info("This instance bills {}", tenant));
        }
    }

    Set<String> partitions() {
        return partitions.keys();
    }

    boolean leads() {
        return leadership.isLeader();
    }
}
