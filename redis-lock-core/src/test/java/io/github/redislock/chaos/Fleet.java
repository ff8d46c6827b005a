package io.github.redislock.chaos;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofMillis;

import io.github.redislock.Lease;
import io.github.redislock.LockAdmin;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.ChildJvm;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Three workers, each behind its own link to a primary that has a replica, and the faults that befall them. */
final class Fleet implements AutoCloseable {

    enum Fault {
        PAUSE,
        KILL,
        CUT,
        STALL,
        RESTART,
        FAILOVER
    }

    private static final List<Stack> STACKS = List.of(Stack.TOKEN_LETTUCE, Stack.TIMESTAMP_JEDIS, Stack.TOKEN_JEDIS);

    final History history = new History();
    final Queue<String> surprises = new ConcurrentLinkedQueue<>();

    private final Rig rig = new Rig();
    private final Random random;
    private final boolean broken;
    private final List<Relay> links = new ArrayList<>();
    private final ChildJvm[] workers = new ChildJvm[STACKS.size()];
    private final AtomicIntegerArray reports = new AtomicIntegerArray(STACKS.size());
    private RedisServer primary;
    private RedisServer replica;

    Fleet(long seed, boolean broken) {
        this.random = new Random(seed);
        this.broken = broken;
        primary = rig.server();
        attachReplica();
        for (int number = 0; number < workers.length; number++) {
            links.add(rig.relay(primary));
            startWorker(number);
        }
    }

    Fault anyFault() {
        return List.of(Fault.values()).get(random.nextInt(Fault.values().length));
    }

    /** Returns when every worker is acquiring again, which is also the test that they all recover. */
    void suffer(Fault fault) {
        int victim = random.nextInt(workers.length);
        Duration length = ofMillis(200 + random.nextInt(1500));
        switch (fault) {
            case PAUSE -> {
                workers[victim].pause();
                throughout(length, workers[victim]::isAlive);
                workers[victim].resume();
            }
            case KILL -> {
                workers[victim].close();
                startWorker(victim);
            }
            case CUT -> links.forEach(Relay::cut);
            case STALL -> {
                links.get(victim).stall();
                throughout(length, workers[victim]::isAlive);
                links.get(victim).heal();
            }
            case RESTART -> {
                primary.restart();
                eventually(() -> primary.onlineReplicas() == 1);
            }
            case FAILOVER -> {
                primary.close();
                primary = replica;
                primary.call("REPLICAOF", "NO", "ONE");
                links.forEach(link -> link.retarget(primary.port()));
                attachReplica();
            }
        }
        int[] before = IntStream.range(0, workers.length).map(reports::get).toArray();
        eventually(() ->
                IntStream.range(0, workers.length).allMatch(number -> reports.get(number) > before[number] + 250));
    }

    void killWorkers() {
        Stream.of(workers).forEach(ChildJvm::close);
    }

    /** The longest that Redis says any key will still be held. */
    long longestTimeLeftMillis() {
        LockAdmin admin = Rig.admin(rig.lock(Stack.TOKEN_JEDIS, primary.port()));
        return Worker.KEYS.stream()
                .flatMap(key -> admin.describe(key).stream())
                .mapToLong(LockAdmin.HeldLock::millisLeft)
                .max()
                .orElse(0);
    }

    boolean allKeysCanBeTaken() {
        return rig.lock(Stack.TOKEN_JEDIS, primary.port()).allOf(Worker.KEYS).call(Worker.LEASE, Lease::isHeld);
    }

    @Override
    public void close() throws Exception {
        rig.close();
    }

    private void attachReplica() {
        replica = rig.server();
        replica.call("REPLICAOF", RedisServer.HOST, primary.port()); // Not in its file: it may restart as the primary.
        eventually(() -> primary.onlineReplicas() == 1);
    }

    private void startWorker(int number) {
        CompletableFuture<String> ready = new CompletableFuture<>();
        List<String> arguments = List.of(
                "-XX:TieredStopAtLevel=1",
                "-Xmx128m",
                Worker.class.getName(),
                STACKS.get(number).name(),
                "" + links.get(number).port(),
                "" + random.nextInt(),
                "" + broken);
        workers[number] = rig.own(new ChildJvm(arguments, line -> {
            if (line.startsWith(Tenure.MARK)) {
                history.add(Tenure.parse(line));
                reports.incrementAndGet(number);
            } else if (line.equals(Worker.READY)) {
                ready.complete(line);
            } else if (line.contains("ERROR") || line.startsWith("Exception")) {
                surprises.add(line);
            }
        }));
        eventually(ready::isDone);
    }
}
