package io.github.redislock.benchmark.recovery;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inThread;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import lombok.extern.slf4j.Slf4j;

/**
 * What a fault costs any library. Four clients keep taking new keys and release none. Afterwards a new client tries all
 * those keys, and each that it gets has two holders.
 */
@Slf4j
record Comparison(Library library, Supplier<Fault> faults) implements Measurement {

    private static final int CLIENTS = 4;
    private static final int LOCKS_BEFORE = 100;
    private static final long REST_MILLIS = 20;

    /** Sentinels take about ten seconds to make a replica of the old primary, and some clients stay with it until then. */
    private static final long WATCH_SECONDS = 15;

    private record Round(Duration pause, int held, long lost) {}

    @Override
    public String heading() {
        return """
                ### The same faults with each library

                | | Longest pause in seconds, median | Worst | Held locks that another client could take |
                |---|---:|---:|---:|
                """;
    }

    @Override
    public String measure(int rounds) throws InterruptedException {
        Figures pauses = new Figures();
        long held = 0;
        long lost = 0;
        for (int number = 0; number < rounds; number++) {
            Round round = runRound();
            pauses.addSeconds(round.pause());
            held += round.held();
            lost += round.lost();
        }
        return String.format(Locale.ROOT, "%s | %,d of %,d", pauses.cells(2), lost, held);
    }

    private Round runRound() throws InterruptedException {
        List<Library.Client> clients = new ArrayList<>();
        Queue<String> held = new ConcurrentLinkedQueue<>();
        AtomicBoolean taking = new AtomicBoolean(true);
        CountDownLatch checked = new CountDownLatch(1);
        try (Fault fault = faults.get()) {
            try {
                fault.awaitReady();
                List<Grants> grants =
                        Stream.generate(Grants::new).limit(CLIENTS).toList();
                for (Grants ofClient : grants) {
                    Library.Client client = library.connect(fault.configuration());
                    clients.add(client);
                    inThread(() -> {
                        while (taking.get()) {
                            takeANewKey(client, held, ofClient);
                        }
                        checked.await(); // A lock belongs to its thread.
                        return client;
                    });
                }
                eventually(() -> held.size() >= LOCKS_BEFORE && grants.stream().allMatch(Grants::any));
                long backAt = fault.strike();
                SECONDS.sleep(WATCH_SECONDS);
                taking.set(false);
                Duration pause = grants.stream()
                        .map(ofClient -> ofClient.longestGapSince(backAt))
                        .max(Comparator.naturalOrder())
                        .orElseThrow();
                List<String> keys = List.copyOf(held);
                Library.Client rival = library.connect(fault.configuration());
                clients.add(rival);
                return new Round(pause, keys.size(), countFree(rival, keys));
            } finally {
                taking.set(false);
                clients.forEach(client -> client.stop().run());
                checked.countDown();
            }
        }
    }

    private static void takeANewKey(Library.Client client, Queue<String> held, Grants grants)
            throws InterruptedException {
        String key = Fault.TAG + UUID.randomUUID();
        try {
            if (client.locks().apply(key).tryLock(1, SECONDS)) {
                held.add(key);
                grants.record();
            }
        } catch (RuntimeException unavailable) {
            log.debug("No lock", unavailable);
        }
        MILLISECONDS.sleep(REST_MILLIS);
    }

    private static long countFree(Library.Client rival, List<String> keys) throws InterruptedException {
        if (!rival.locks().apply(Fault.TAG + "free").tryLock(Fleet.WAIT.toSeconds(), SECONDS)) {
            throw new IllegalStateException("A new client could take no lock at all");
        }
        return keys.stream().filter(key -> rival.locks().apply(key).tryLock()).count();
    }
}
