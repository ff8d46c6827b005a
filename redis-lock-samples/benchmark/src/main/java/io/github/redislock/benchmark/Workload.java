package io.github.redislock.benchmark;

import static io.github.redislock.benchmark.Contender.BARE;
import static io.github.redislock.benchmark.Contender.BARE_GET;
import static io.github.redislock.benchmark.Contender.OURS;
import static io.github.redislock.benchmark.Contender.OURS_ALL_OF;
import static io.github.redislock.benchmark.Contender.OURS_ANNOTATION;
import static io.github.redislock.benchmark.Contender.OURS_ASYNC;
import static io.github.redislock.benchmark.Contender.OURS_BESIDE_BARE;
import static io.github.redislock.benchmark.Contender.OURS_CURRENT_LEASE;
import static io.github.redislock.benchmark.Contender.OURS_EMPTY_SESSION;
import static io.github.redislock.benchmark.Contender.OURS_EXTEND;
import static io.github.redislock.benchmark.Contender.OURS_FULL_SESSION;
import static io.github.redislock.benchmark.Contender.OURS_HOLDER_OF;
import static io.github.redislock.benchmark.Contender.OURS_JEDIS;
import static io.github.redislock.benchmark.Contender.OURS_JPA;
import static io.github.redislock.benchmark.Contender.OURS_LAST_RUN;
import static io.github.redislock.benchmark.Contender.OURS_MONO;
import static io.github.redislock.benchmark.Contender.OURS_NO_WAIT;
import static io.github.redislock.benchmark.Contender.OURS_PORTABLE;
import static io.github.redislock.benchmark.Contender.OURS_REGISTRY;
import static io.github.redislock.benchmark.Contender.OURS_SEMAPHORE;
import static io.github.redislock.benchmark.Contender.OURS_SHARED;
import static io.github.redislock.benchmark.Contender.OURS_SHEDLOCK;
import static io.github.redislock.benchmark.Contender.OURS_TICK_NEW;
import static io.github.redislock.benchmark.Contender.OURS_TICK_OVER;
import static io.github.redislock.benchmark.Contender.OURS_TIMESTAMP;
import static io.github.redislock.benchmark.Contender.OURS_TRY_LOCK;
import static io.github.redislock.benchmark.Contender.REDISSON;
import static io.github.redislock.benchmark.Contender.REDISSON_ASYNC;
import static io.github.redislock.benchmark.Contender.REDISSON_FAIR;
import static io.github.redislock.benchmark.Contender.REDISSON_MULTI;
import static io.github.redislock.benchmark.Contender.SHEDLOCK;
import static io.github.redislock.benchmark.Contender.SI_JPA;
import static io.github.redislock.benchmark.Contender.SI_PUB_SUB;
import static io.github.redislock.benchmark.Contender.SI_SPIN;

import io.github.redislock.benchmark.Site.Deployment;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** What is measured. All clients share one JVM, which lets it check that holders never overlap. */
@SuppressWarnings("ImmutableEnumChecker") // The lists are unmodifiable.
enum Workload {
    OWN_KEYS(
            "One server, 64 threads, own keys",
            Deployment.SINGLE,
            1,
            64,
            Keys.OWN,
            0,
            OURS,
            OURS_JEDIS,
            OURS_TIMESTAMP,
            OURS_PORTABLE,
            BARE,
            SI_SPIN,
            REDISSON),
    FEW("One server, 4 threads, own keys", Deployment.SINGLE, 1, 4, Keys.OWN, 0, OURS, BARE, SI_SPIN, REDISSON),
    FREE("One server, one thread", Deployment.SINGLE, 1, 1, Keys.OWN, 0, OURS, OURS_PORTABLE, BARE, SI_SPIN, REDISSON),
    HOT("One key, 4 clients x 8 threads", Deployment.SINGLE, 4, 8, Keys.ONE, 0, OURS, SI_SPIN, SI_PUB_SUB, REDISSON),
    HOT_PROCESSES(
            "One key, 8 clients x 1 thread, 1 ms of work and 1 ms of delay",
            Deployment.DISTANT,
            8,
            1,
            Keys.ONE,
            1,
            OURS,
            SI_SPIN,
            SI_PUB_SUB,
            REDISSON,
            REDISSON_FAIR),
    HOT_REPLICATED(
            "One key, 8 clients x 1 thread, 1 ms of work and 1 ms of delay, with a replica",
            Deployment.DISTANT_REPLICATED,
            8,
            1,
            Keys.ONE,
            1,
            OURS,
            SI_PUB_SUB,
            REDISSON),
    HOT_SLOW(
            "One key, 4 clients x 8 threads, 1 ms of work and 1 ms of delay",
            Deployment.DISTANT,
            4,
            8,
            Keys.ONE,
            1,
            OURS,
            SI_PUB_SUB,
            REDISSON),
    SKEWED(
            "1,000 keys of skewed popularity, 4 clients x 16 threads",
            Deployment.SINGLE,
            4,
            16,
            Keys.SKEWED,
            0,
            OURS,
            SI_PUB_SUB,
            REDISSON),
    CLUSTER(
            "Three-shard Cluster, 64 threads, own keys",
            Deployment.CLUSTER,
            1,
            64,
            Keys.OWN,
            0,
            OURS,
            OURS_PORTABLE,
            SI_SPIN,
            REDISSON),
    REPLICATED(
            "With a replica, 64 threads, own keys", Deployment.REPLICATED, 1, 64, Keys.OWN, 0, OURS, SI_SPIN, REDISSON),
    EVICTING(
            "A server that can evict, 64 threads, own keys",
            Deployment.EVICTING,
            1,
            64,
            Keys.OWN,
            0,
            OURS,
            SI_SPIN,
            REDISSON),
    DISTANT("One thread, 1 ms of delay", Deployment.DISTANT, 1, 1, Keys.OWN, 0, OURS, OURS_NO_WAIT, SI_SPIN),
    DISTANT_64(
            "64 threads, own keys, 1 ms of delay",
            Deployment.DISTANT,
            1,
            64,
            Keys.OWN,
            0,
            OURS,
            OURS_JEDIS,
            OURS_PORTABLE,
            SI_SPIN,
            REDISSON),
    INTERFACES_64(
            "Each interface, 64 threads, own keys",
            Deployment.SINGLE,
            1,
            64,
            Keys.OWN,
            0,
            OURS,
            OURS_ANNOTATION,
            OURS_CURRENT_LEASE,
            OURS_MONO,
            OURS_SHARED,
            OURS_SEMAPHORE,
            OURS_TRY_LOCK,
            BARE),
    INTERFACES_1(
            "Each interface, one thread",
            Deployment.SINGLE,
            1,
            1,
            Keys.OWN,
            0,
            OURS,
            OURS_ANNOTATION,
            OURS_CURRENT_LEASE,
            OURS_MONO,
            OURS_SHARED,
            OURS_SEMAPHORE,
            OURS_TRY_LOCK,
            BARE),
    ASYNC("1,000 asynchronous calls in flight", Deployment.SINGLE, 1, 1000, Keys.OWN, 0, OURS_ASYNC, REDISSON_ASYNC),
    VIRTUAL("10,000 virtual threads, own keys", Deployment.SINGLE, 1, 10_000, Keys.OWN, 0, OURS, REDISSON),
    ALL_OF_2("2 keys at once, one thread", Deployment.SINGLE, 1, 1, Keys.TWO, 0, OURS_ALL_OF, REDISSON_MULTI),
    ALL_OF_50("50 keys at once, one thread", Deployment.SINGLE, 1, 1, Keys.FIFTY, 0, OURS_ALL_OF, REDISSON_MULTI),
    ALL_OF_1000(
            "1,000 keys at once, one thread", Deployment.SINGLE, 1, 1, Keys.THOUSAND, 0, OURS_ALL_OF, REDISSON_MULTI),
    JPA("A locked JPA transaction, 8 threads, own keys", Deployment.SINGLE, 1, 8, Keys.OWN, 0, OURS_JPA, SI_JPA),
    SESSION(
            "One thread with a Hibernate session open",
            Deployment.SINGLE,
            1,
            1,
            Keys.OWN,
            0,
            OURS_EMPTY_SESSION,
            OURS_FULL_SESSION),
    JOBS_1(
            "Jobs and edit locks, one thread, one name",
            Deployment.SINGLE,
            1,
            1,
            Keys.OWN,
            0,
            BARE_GET,
            OURS_TICK_OVER,
            OURS_TICK_NEW,
            OURS_LAST_RUN,
            OURS_HOLDER_OF,
            OURS_EXTEND),
    JOBS_1000(
            "Jobs and edit locks, one thread, 1,000 names",
            Deployment.SINGLE,
            1,
            1,
            Keys.SKEWED,
            0,
            BARE_GET,
            OURS_TICK_OVER,
            OURS_TICK_NEW,
            OURS_LAST_RUN,
            OURS_HOLDER_OF,
            OURS_EXTEND),
    ADAPTERS_1(
            "Adapters, one thread, 1,000 names",
            Deployment.SINGLE,
            1,
            1,
            Keys.SKEWED,
            0,
            OURS_REGISTRY,
            SI_SPIN,
            OURS_SHEDLOCK,
            SHEDLOCK),
    ADAPTERS_64(
            "Adapters, 64 threads, own keys",
            Deployment.SINGLE,
            1,
            64,
            Keys.OWN,
            0,
            OURS_REGISTRY,
            SI_SPIN,
            OURS_SHEDLOCK,
            SHEDLOCK),
    HAND_WRITTEN(
            "One key with hand-written lock code, one thread each, 5 ms of work",
            Deployment.SINGLE,
            2,
            1,
            Keys.ONE,
            5,
            OURS_BESIDE_BARE),
    HAND_WRITTEN_4(
            "One key with hand-written lock code, four threads each, 20 ms of work",
            Deployment.SINGLE,
            2,
            4,
            Keys.ONE,
            20,
            OURS_BESIDE_BARE);

    enum Callers {
        THREADS,
        VIRTUAL_THREADS,
        FUTURES
    }

    /** Which key a caller takes. The last three are sets, written as their size. */
    enum Keys {
        OWN,
        ONE,
        SKEWED,
        TWO,
        FIFTY,
        THOUSAND
    }

    static final int SKEWED_KEYS = 1000;

    final String title;
    final Deployment deployment;
    final int clients;
    final int callersEach;
    final Callers callers;
    final Keys keys;
    final int workMillis;

    /** The first is what the others are compared with. */
    final List<Contender> contenders;

    Workload(
            String title,
            Deployment deployment,
            int clients,
            int callersEach,
            Keys keys,
            int workMillis,
            Contender... contenders) {
        this.title = title;
        this.deployment = deployment;
        this.clients = clients;
        this.callersEach = callersEach;
        this.callers = contenders[0] == OURS_ASYNC
                ? Callers.FUTURES
                : callersEach > 1000 ? Callers.VIRTUAL_THREADS : Callers.THREADS;
        this.keys = keys;
        this.workMillis = workMillis;
        this.contenders = List.of(contenders);
    }

    /** Returns the number of the key for a caller's next call. A skewed key's popularity is inverse to its rank. */
    int nextKey(int caller) {
        return switch (keys) {
            case OWN -> caller;
            case ONE -> 0;
            case SKEWED ->
                (int) Math.pow(SKEWED_KEYS, ThreadLocalRandom.current().nextDouble());
            case TWO -> 2;
            case FIFTY -> 50;
            case THOUSAND -> 1000;
        };
    }

    static List<String> keysIn(String set) {
        return IntStream.range(0, Integer.parseInt(set))
                .mapToObj(number -> set + ":" + number)
                .toList();
    }
}
