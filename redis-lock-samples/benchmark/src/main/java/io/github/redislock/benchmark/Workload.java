package io.github.redislock.benchmark;

import java.util.List;
import lombok.RequiredArgsConstructor;

/** What is measured. All clients of a run share one JVM, which lets it check that holders never overlap. */
@RequiredArgsConstructor
enum Workload {
    FREE("One thread, free keys", 1, 1),
    OWN_KEYS("64 threads, own keys", 1, 64),
    HOT("One key, 4 clients x 8 threads", 4, 8),
    HOT_SLOW("The same, with 1 ms of work and 1 ms of network delay", 4, 8),
    HOT_32("One key, 32 clients x 8 threads", 32, 8),
    READ_WRITE("One key, 4 clients x 8 threads, one write to nine reads", 4, 8),
    SEMAPHORE("Four permits, 4 clients x 8 threads", 4, 8),
    FREE_REPLICATED("One thread, free keys, with a replica", 1, 1),
    OWN_KEYS_REPLICATED("64 threads, own keys, with a replica", 1, 64);

    static final int PERMITS = 4;

    final String title;
    final int clients;
    final int threadsEach;

    List<Contender> contenders() {
        return switch (this) {
            case FREE, OWN_KEYS, HOT, HOT_SLOW -> List.of(Contender.values());
            case READ_WRITE, SEMAPHORE -> List.of(Contender.OURS, Contender.REDISSON);
            case HOT_32, FREE_REPLICATED, OWN_KEYS_REPLICATED -> List.of(Contender.OURS);
        };
    }

    boolean replicated() {
        return this == FREE_REPLICATED || this == OWN_KEYS_REPLICATED;
    }

    boolean oneKey() {
        return clients > 1;
    }
}
