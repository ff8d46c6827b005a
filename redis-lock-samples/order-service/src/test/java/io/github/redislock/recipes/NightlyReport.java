package io.github.redislock.recipes;

import io.github.redislock.annotation.RedisLocked;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
@EnableScheduling
class NightlyReport {
    private final Reports reports;

    NightlyReport(Reports reports) {
        this.reports = reports;
    }

    @Scheduled(cron = "${report.cron:0 0 2 * * *}", zone = "UTC")
    @RedisLocked(value = "nightly-report", oncePerTick = true)
    public void run() {
        reports.send();
    }
}
