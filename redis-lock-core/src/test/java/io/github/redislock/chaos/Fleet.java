package io.github.redislock.chaos;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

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
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;
import org.springframework.util.function.SingletonSupplier;

/** A worker of each {@link Profile}, each with a relay of its own to every server, and the faults that befall them all. */
final class Fleet implements AutoCloseable {

    /** Those that cost a whole grace have the smallest share of a long run. */
    enum Fault {
        /** A worker is frozen for one second. */
        PAUSE(4),
        /** A worker is frozen for longer than the shortest lease. */
        LONG_PAUSE(1),
        /** A worker is killed, and a new process takes its place. */
        KILL(1),
        /** Every connection is broken. */
        CUT(3),
        /** A worker's links to some of the servers pass nothing, for up to two seconds. */
        PARTITION(4),
        /** The same, for longer than the grace. */
        LONG_PARTITION(1),
        /** A worker's connections break, and the commands on them arrive late. */
        LATE_COPY(3),
        /** A primary, a replica or a Sentinel is frozen. */
        FREEZE(2),
        /** A primary is killed, and comes back empty at once. */
        RESTART(2),
        /** A primary is killed, and comes back at once from a snapshot that is a second or two old. */
        SNAPSHOT(3),
        /** A primary is killed, and comes back empty after it has been replaced. */
        CRASH(1),
        /** A planned failover. */
        FAILOVER(3),
        /** A primary evicts every key that has a TTL. */
        EVICTION(3),
        /** A burst of slots moves to other shards. Only on a Cluster. */
        RESHARD(4);

        private final int share;

        Fault(int share) {
            this.share = share;
        }

        static List<Fault> possibleOn(Deployment deployment) {
            return Stream.of(values())
                    .filter(fault -> fault != RESHARD || deployment == Deployment.CLUSTER)
                    .toList();
        }
    }

    /** One worker's process, and when it last asked for each of the spread keys and got it. */
    private record Member(ChildJvm process, long startedAt, Map<String, Long> acquired) {}

    private static final List<Profile> PROFILES = List.of(Profile.values());

    final History history = new History();
    final Outages outages = new Outages();
    final Timeline timeline = new Timeline();
    final Queue<Loss> losses = new ConcurrentLinkedQueue<>();
    final Queue<String> surprises = new ConcurrentLinkedQueue<>();
    final Map<Fault, Integer> suffered = new ConcurrentSkipListMap<>();

    private final Rig rig = new Rig();
    private final Deployment deployment;
    private final ServerGroup group;
    private final List<RedisServer> everyServer;
    private final Random random;
    private final Probe probe;
    private final GrantCounter grantCounter;
    private final Resharder resharder;
    private final Map<Profile, List<Relay>> links = new ConcurrentHashMap<>();
    private final Map<Profile, Member> members = new ConcurrentHashMap<>();
    private final Deque<Fault> deck = new ArrayDeque<>();
    private final Supplier<RedisLock> observer = SingletonSupplier.of(this::startObserver);

    Fleet(Deployment deployment, long seed, Worker.Role role) {
        this.deployment = deployment;
        this.random = new Random(seed);
        this.group = rig.own(deployment.start());
        this.everyServer = Stream.concat(group.sentinels().stream(), group.servers().stream())
                .toList();
        this.probe = rig.own(new Probe(group, outages, timeline));
        this.grantCounter = rig.own(new GrantCounter(group.servers()));
        this.resharder = new Resharder(group);
        for (Profile profile : PROFILES) {
            links.put(profile, everyServer.stream().map(rig::relay).toList());
            startWorker(profile, random.nextInt(), role);
        }
        // Four JVMs can take long to start on a busy machine, which must not pass for being stuck.
        await(
                "a worker has not started",
                ofMinutes(3),
                () -> members.values().stream()
                        .noneMatch(member -> member.acquired().isEmpty()));
        awaitWorkersStartedBefore(System.nanoTime());
    }

    int faults() {
        return suffered.values().stream().mapToInt(Integer::intValue).sum();
    }

    long grantsByMessage() {
        return grantCounter.grants();
    }

    /** Deals two to four faults from a shuffled deck. The first deck has one of each, for the sake of a short run. */
    List<Fault> someFaults(int atMost) {
        List<Fault> faults = new ArrayList<>();
        for (int count = Math.min(atMost, 2 + random.nextInt(3)); count > 0; count--) {
            if (deck.isEmpty()) {
                List<Fault> all = new ArrayList<>();
                Fault.possibleOn(deployment)
                        .forEach(fault -> all.addAll(Collections.nCopies(suffered.isEmpty() ? 1 : fault.share, fault)));
                Collections.shuffle(all, random);
                deck.addAll(all);
            }
            faults.add(deck.remove());
        }
        return faults;
    }

    /**
     * Starts the faults within a second, each with a victim of its own. Returns when they are over and the workers are
     * acquiring again. One that was replaced meanwhile has until the end of the next faults, since it joins slowly.
     */
    void suffer(List<Fault> faults) {
        long began = System.nanoTime();
        Map<Boolean, List<RedisServer>> byRole = group.servers().stream()
                .collect(Collectors.partitioningBy(server -> server.info("role").equals("master")));
        List<Long> seeds = faults.stream().map(fault -> random.nextLong()).toList();
        int firstVictim = random.nextInt(PROFILES.size());
        Queue<Fault> prevented = new ConcurrentLinkedQueue<>();
        inParallel(faults.size(), number -> {
            Fault fault = faults.get(number);
            Random dice = new Random(seeds.get(number));
            Profile victim = PROFILES.get((firstVictim + number) % PROFILES.size());
            pass(ofMillis(dice.nextInt(1000)));
            try {
                timeline.note(fault + " begins");
                timeline.note(fault + " ends: " + inflict(fault, dice, victim, byRole.get(true), byRole.get(false)));
                suffered.merge(fault, 1, Integer::sum);
            } catch (IllegalStateException | UncheckedIOException inTheWay) {
                timeline.note(fault + " was prevented, and is dealt again: " + inTheWay);
                prevented.add(fault);
            }
        });
        prevented.forEach(deck::push);
        awaitServers();
        awaitWorkersStartedBefore(began);
    }

    void awaitAcquisitions(long total) {
        await("too few acquisitions", ofMinutes(5), () -> history.acquisitions() >= total);
    }

    /** First waits until every shard grants again, so that afterwards only a stuck lock can keep a key. */
    void killWorkers() {
        awaitWorkersStartedBefore(System.nanoTime());
        Worker.KEYS.forEach(
                key -> observer.get().mutex("{lock:" + key + "}beside").run(Rig.LONG, lease -> {}));
        members.values().forEach(member -> member.process().close());
        awaitServers();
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
        return observer.get().allOf(Worker.KEYS).call(Profile.LONGEST_LEASE.multipliedBy(2), Lease::isHeld);
    }

    @Override
    public void close() throws Exception {
        rig.close();
    }

    /** Returns what it hit. */
    private Object inflict(
            Fault fault, Random dice, Profile victim, List<RedisServer> primaries, List<RedisServer> replicas) {
        Duration length = ofMillis(200 + dice.nextInt(2000));
        RedisServer primary = any(primaries.isEmpty() ? replicas : primaries, dice);
        return switch (fault) {
            case PAUSE -> pause(victim, ofSeconds(1));
            case LONG_PAUSE -> pause(victim, length.plusSeconds(3));
            case KILL -> {
                outages.killed(victim, System.nanoTime());
                processOf(victim).close();
                startWorker(victim, dice.nextInt(), Worker.Role.REPLACEMENT);
                yield victim;
            }
            case CUT -> {
                outages.sentinelsCut(System.nanoTime());
                yield PROFILES.stream()
                        .map(each ->
                                cutOff(each, Duration.ZERO, () -> linksOf(each).forEach(Relay::cut), () -> {}))
                        .toList();
            }
            case PARTITION -> partition(victim, length, dice);
            case LONG_PARTITION -> partition(victim, length.plusSeconds(10), dice);
            case LATE_COPY -> {
                String command = any(List.of("_take", "release", "_extend"), dice);
                linksOf(victim).forEach(link -> link.cutAndDeliverLate(command, ofMillis(dice.nextInt(700))));
                yield victim + " " + command;
            }
            case FREEZE -> {
                RedisServer server = dice.nextBoolean() ? primary : any(everyServer, dice);
                yield alone(server, () -> during(length, server::pause, server::resume));
            }
            case RESTART -> alone(primary, () -> replace(primary, Duration.ZERO, primary::restart));
            case CRASH -> alone(primary, () -> replace(primary, length.plusSeconds(3), primary::restart));
            case SNAPSHOT ->
                alone(primary, () -> {
                    primary.call("SAVE");
                    pass(length);
                    replace(primary, Duration.ZERO, primary::launch);
                });
            case FAILOVER -> {
                deployment.failOver(group, any(replicas.isEmpty() ? primaries : replicas, dice));
                pass(ofSeconds(1)); // It goes on by itself, and the probe should see it begin.
                yield "asked for";
            }
            case EVICTION ->
                alone(primary, () -> {
                    long from = System.nanoTime();
                    try {
                        primary.call("CONFIG", "SET", "maxmemory", 1);
                        pass(ofMillis(dice.nextInt(200)));
                    } finally {
                        restoreMemory(primary);
                        outages.serversOut(from, System.nanoTime());
                    }
                });
            case RESHARD -> resharder.moveSome(dice);
        };
    }

    private Profile pause(Profile victim, Duration length) {
        return cutOff(victim, length, processOf(victim)::pause, processOf(victim)::resume);
    }

    private String partition(Profile victim, Duration length, Random dice) {
        boolean total = dice.nextBoolean();
        Relay surely = any(linksOf(victim), dice);
        List<Relay> cut = linksOf(victim).stream()
                .filter(link -> total || link.equals(surely) || dice.nextBoolean())
                .toList();
        cutOff(victim, length, () -> cut.forEach(Relay::stall), () -> cut.forEach(Relay::heal));
        return victim + " from "
                + cut.stream()
                        .map(link ->
                                everyServer.get(linksOf(victim).indexOf(link)).port())
                        .toList();
    }

    private Profile cutOff(Profile victim, Duration length, Runnable begin, Runnable end) {
        long from = System.nanoTime();
        during(length, begin, end);
        outages.cutOff(victim, from, System.nanoTime());
        return victim;
    }

    private void replace(RedisServer server, Duration downFor, Runnable start) {
        timeline.note(server.port() + " is killed");
        during(downFor, server::kill, start);
        restoreMemory(server); // Sentinel may have had it rewrite its configuration during an eviction.
    }

    private static void restoreMemory(RedisServer server) {
        eventually(() -> {
            try {
                return server.call("CONFIG", "SET", "maxmemory", Deployment.MEMORY)
                        .equals("OK");
            } catch (UncheckedIOException cutOffBySentinel) {
                return false;
            }
        });
    }

    /** A server suffers one fault at a time. Returns its port. */
    private static int alone(RedisServer server, Runnable fault) {
        synchronized (server) {
            fault.run();
        }
        return server.port();
    }

    private static void during(Duration length, Runnable begin, Runnable end) {
        begin.run();
        pass(length);
        end.run();
    }

    private static void pass(Duration length) {
        throughout(length, () -> true);
    }

    private static <T> T any(List<T> choices, Random dice) {
        return choices.get(dice.nextInt(choices.size()));
    }

    private ChildJvm processOf(Profile profile) {
        return requireNonNull(members.get(profile)).process();
    }

    private List<Relay> linksOf(Profile profile) {
        return requireNonNull(links.get(profile));
    }

    private void awaitServers() {
        long now = System.nanoTime();
        await(
                "the servers do not serve",
                ofMinutes(2),
                () -> (deployment != Deployment.CLUSTER || resharder.repair()) && probe.servedSince(now));
    }

    /** Each must take all the spread keys but two, which a dead or frozen holder may have left behind. */
    private void awaitWorkersStartedBefore(long instant) {
        long now = System.nanoTime();
        members.forEach((profile, member) -> await(
                profile + " is stuck",
                ofMinutes(1),
                () -> member.startedAt() > instant
                        || member.acquired().values().stream()
                                        .filter(askedAt -> askedAt > now)
                                        .count()
                                >= Worker.SPREAD.size() - 2));
        timeline.note("the workers are acquiring, " + history.acquisitions() + " so far");
    }

    private void await(String otherwise, Duration within, Callable<Boolean> condition) {
        try {
            eventually(within, condition);
        } catch (ConditionTimeoutException stuck) {
            System.out.print(timeline);
            throw new AssertionError("After " + within.toSeconds() + " s, " + otherwise, stuck);
        }
    }

    private RedisLock startObserver() {
        Endpoint endpoint = deployment == Deployment.SENTINEL ? Endpoint.sentinels(group) : Endpoint.cluster(group);
        return rig.newcomer(Stack.TOKEN_LETTUCE, endpoint, LockSettings.defaults());
    }

    private void startWorker(Profile profile, int seed, Worker.Role role) {
        List<String> arguments = new ArrayList<>(List.of(
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx128m",
                Worker.class.getName(),
                profile.name(),
                deployment.name(),
                "" + seed,
                role.name()));
        for (int i = 0; i < everyServer.size(); i++) {
            arguments.addAll(List.of(
                    "" + everyServer.get(i).port(), "" + linksOf(profile).get(i).port()));
        }
        Map<String, Long> acquired = new ConcurrentHashMap<>();
        ChildJvm process = rig.own(new ChildJvm(arguments, line -> read(profile, line, acquired)));
        members.put(profile, new Member(process, System.nanoTime(), acquired));
    }

    private void read(Profile profile, String line, Map<String, Long> acquired) {
        if (line.startsWith(Tenure.MARK)) {
            Tenure tenure = Tenure.parse(line);
            history.add(tenure);
            if (Worker.SPREAD.contains(tenure.key())) {
                acquired.put(tenure.key(), tenure.askedAt());
            }
        } else if (line.startsWith(Loss.MARK)) {
            Loss loss = Loss.parse(line);
            losses.add(loss);
            timeline.note(loss.toldAt(), profile + " lost a lease: " + loss.reason());
        } else if (line.matches(".*ERROR \\[redis-lock.*|Exception.*")) {
            surprises.add(line);
            timeline.note(profile + ": " + line);
        } else if (line.matches(".*(WARN|INFO) +\\[redis-lock.*")) {
            timeline.note(profile + ": " + line.substring(line.indexOf(']') + 2));
        }
    }
}
