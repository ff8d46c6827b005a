package io.github.redislock.chaos;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;

import io.github.redislock.Lease;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.ChildJvm;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import io.github.redislock.testkit.ServerGroup;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.util.function.SingletonSupplier;

/** Three workers, each with a relay of its own to every server, and the faults that befall them all. */
final class Fleet implements AutoCloseable {

    enum Fault {
        /** A worker is frozen. */
        PAUSE,
        /** A worker is killed, and a new process takes its place. */
        KILL,
        /** Every connection is broken. */
        CUT,
        /** A worker's links to some of the servers pass nothing. */
        PARTITION,
        /** A worker's connections break, and the commands on them arrive late. */
        LATE_COPY,
        /** A primary, a replica or a Sentinel is frozen. */
        FREEZE,
        /** A primary is killed, and comes back empty at once. */
        RESTART,
        /** A primary is killed, and comes back empty after it has been replaced. */
        CRASH,
        /** A planned failover. */
        FAILOVER,
        /** A primary evicts every key that has a TTL. */
        EVICTION
    }

    private static final List<Stack> STACKS = List.of(Stack.TOKEN_LETTUCE, Stack.TIMESTAMP_JEDIS, Stack.TOKEN_JEDIS);

    final History history = new History();
    final Queue<String> surprises = new ConcurrentLinkedQueue<>();
    final Queue<String> timeline = new ConcurrentLinkedQueue<>();
    final Map<Fault, Integer> suffered = new ConcurrentSkipListMap<>();

    private final Rig rig = new Rig();
    private final Deployment deployment;
    private final ServerGroup group;
    private final List<RedisServer> everyServer;
    private final Random random;
    private final boolean broken;
    private final List<List<Relay>> links = new ArrayList<>();
    private final ChildJvm[] workers = new ChildJvm[STACKS.size()];
    private final AtomicIntegerArray reports = new AtomicIntegerArray(STACKS.size());
    private final Deque<Fault> deck = new ArrayDeque<>();
    private final Supplier<RedisLock> observer = SingletonSupplier.of(this::startObserver);

    Fleet(Deployment deployment, long seed, boolean broken) {
        this.deployment = deployment;
        this.random = new Random(seed);
        this.broken = broken;
        this.group = rig.own(deployment.start());
        this.everyServer = Stream.concat(group.sentinels().stream(), group.servers().stream())
                .toList();
        for (int number = 0; number < workers.length; number++) {
            links.add(everyServer.stream().map(rig::relay).toList());
            startWorker(number, random.nextInt());
        }
        awaitEveryWorker();
    }

    int faults() {
        return suffered.values().stream().mapToInt(Integer::intValue).sum();
    }

    /** Deals two or three faults from a shuffled deck, so that even a short run has some of each. */
    List<Fault> someFaults(int atMost) {
        List<Fault> faults = new ArrayList<>();
        for (int count = Math.min(atMost, 2 + random.nextInt(2)); count > 0; count--) {
            if (deck.isEmpty()) {
                List<Fault> all = new ArrayList<>(List.of(Fault.values()));
                Collections.shuffle(all, random);
                deck.addAll(all);
            }
            faults.add(deck.remove());
        }
        return faults;
    }

    /** Starts the faults within half a second. Returns when they are over and every worker is acquiring again. */
    void suffer(List<Fault> faults) {
        Map<Boolean, List<RedisServer>> byRole = group.servers().stream()
                .collect(Collectors.partitioningBy(server -> server.info("role").equals("master")));
        List<Long> seeds = faults.stream().map(fault -> random.nextLong()).toList();
        inParallel(faults.size(), number -> {
            Random dice = new Random(seeds.get(number));
            throughout(ofMillis(dice.nextInt(500)), () -> true);
            try {
                note(faults.get(number) + " begins");
                inflict(faults.get(number), dice, byRole.get(true), byRole.get(false));
                note(faults.get(number) + " ends");
                suffered.merge(faults.get(number), 1, Integer::sum);
            } catch (IllegalStateException | UncheckedIOException prevented) {
                // Another fault got in its way, so it does not count.
            }
        });
        awaitEveryWorker();
    }

    void awaitAcquisitions(long total) {
        eventually(ofMinutes(5), () -> history.acquisitions() >= total);
    }

    /** First waits until every shard grants again, so that afterwards only a stuck lock can keep a key. */
    void killWorkers() {
        Worker.KEYS.forEach(
                key -> observer.get().mutex("{lock:" + key + "}beside").run(Rig.LONG, lease -> {}));
        Stream.of(workers).forEach(ChildJvm::close);
    }

    /** The longest that Redis says any key will still be held. */
    long longestTimeLeftMillis() {
        LockAdmin admin = Rig.admin(observer.get());
        return Worker.KEYS.stream()
                .flatMap(key -> admin.describe(key).stream())
                .mapToLong(LockAdmin.HeldLock::millisLeft)
                .max()
                .orElse(0);
    }

    boolean allKeysCanBeTaken() {
        return observer.get().allOf(Worker.KEYS).call(Worker.LEASE.multipliedBy(2), Lease::isHeld);
    }

    @Override
    public void close() throws Exception {
        rig.close();
    }

    private void inflict(Fault fault, Random dice, List<RedisServer> primaries, List<RedisServer> replicas) {
        int victim = dice.nextInt(workers.length);
        Duration length = ofMillis(200 + dice.nextInt(2000));
        RedisServer primary = any(primaries.isEmpty() ? replicas : primaries, dice);
        switch (fault) {
            case PAUSE -> during(length, workers[victim]::pause, workers[victim]::resume);
            case KILL -> {
                synchronized (workers) {
                    workers[victim].close();
                    startWorker(victim, dice.nextInt());
                }
            }
            case CUT -> links.stream().flatMap(List::stream).forEach(Relay::cut);
            case PARTITION -> {
                boolean total = dice.nextBoolean();
                List<Relay> cut = links.get(victim).stream()
                        .filter(link -> total || dice.nextBoolean())
                        .toList();
                during(length, () -> cut.forEach(Relay::stall), () -> cut.forEach(Relay::heal));
            }
            case LATE_COPY -> {
                String command = any(List.of("_take", "release", "_extend"), dice);
                links.get(victim).forEach(link -> link.cutAndDeliverLate(command, ofMillis(dice.nextInt(700))));
            }
            case FREEZE -> {
                RedisServer server = dice.nextBoolean() ? primary : any(everyServer, dice);
                synchronized (server) {
                    during(length, server::pause, server::resume);
                }
            }
            case RESTART, CRASH -> {
                synchronized (primary) {
                    during(
                            fault == Fault.CRASH ? length.plusSeconds(3) : Duration.ZERO,
                            primary::kill,
                            primary::restart);
                }
            }
            case FAILOVER -> deployment.failOver(group, any(replicas.isEmpty() ? primaries : replicas, dice));
            case EVICTION -> {
                synchronized (primary) {
                    primary.call("CONFIG", "SET", "maxmemory", 1);
                    during(
                            ofMillis(dice.nextInt(200)),
                            () -> {},
                            () -> primary.call("CONFIG", "SET", "maxmemory", Deployment.MEMORY));
                }
            }
        }
    }

    /** On the clock of the tenures, so that a violation can be matched with its faults. */
    private void note(String event) {
        timeline.add(System.nanoTime() + " " + event);
    }

    private static void during(Duration length, Runnable begin, Runnable end) {
        begin.run();
        throughout(length, () -> true);
        end.run();
    }

    private static <T> T any(List<T> choices, Random dice) {
        return choices.get(dice.nextInt(choices.size()));
    }

    private void awaitEveryWorker() {
        int[] before = IntStream.range(0, workers.length).map(reports::get).toArray();
        eventually(
                ofMinutes(2),
                () -> IntStream.range(0, workers.length)
                        .allMatch(number -> reports.get(number) > before[number] + 200));
    }

    private RedisLock startObserver() {
        Endpoint endpoint = deployment == Deployment.SENTINEL ? Endpoint.sentinels(group) : Endpoint.cluster(group);
        return rig.lock(Stack.TOKEN_LETTUCE, endpoint, LockSettings.defaults().withLease(Worker.LEASE));
    }

    private void startWorker(int number, int seed) {
        List<String> arguments = new ArrayList<>(List.of(
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx128m",
                Worker.class.getName(),
                STACKS.get(number).name(),
                deployment.name(),
                "" + seed,
                "" + broken));
        for (int i = 0; i < everyServer.size(); i++) {
            arguments.addAll(List.of(
                    "" + everyServer.get(i).port(),
                    "" + links.get(number).get(i).port()));
        }
        workers[number] = rig.own(new ChildJvm(arguments, line -> {
            if (line.startsWith(Tenure.MARK)) {
                history.add(Tenure.parse(line));
                reports.incrementAndGet(number);
            } else if (line.matches(".*ERROR \\[redis-lock.*|Exception.*")) {
                surprises.add(line);
            } else if (line.contains("WARN  [redis-lock")) {
                note("worker " + number + ": " + line);
            }
        }));
    }
}
