package io.github.redislock.testkit;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;

/** A TCP relay on loopback that can cut, stall and delay the links through it. */
public final class Relay implements AutoCloseable {

    private record Chunk(ByteBuffer bytes, long dueAt) {}

    private record Trap(String text, Consumer<Link> action) {}

    private final ServerSocket listener = RedisServer.listenOnFreePort();
    private final Set<Link> links = ConcurrentHashMap.newKeySet();
    private final AtomicReference<Trap> trap = new AtomicReference<>();
    private final Map<String, AtomicInteger> counts = new ConcurrentHashMap<>();
    private final AtomicLong bytesSent = new AtomicLong();
    private volatile int target;
    private volatile boolean refusing;
    private volatile boolean requestsStalled;
    private volatile boolean repliesStalled;
    private volatile long delayNanos;

    public Relay(int target) {
        this.target = target;
        spawn(() -> {
            while (!listener.isClosed()) {
                accept(listener.accept());
            }
        });
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Sends new connections to another port, as a managed service's endpoint does after a failover. */
    public void retarget(int port) {
        target = port;
        cut();
    }

    /** Sends new connections to another port and leaves the open ones alone, as a change of DNS does. */
    public void redirect(int port) {
        target = port;
    }

    /** Closes the open connections. New ones work. */
    public void cut() {
        // A copy, since a client may connect again before the last one is closed.
        Set.copyOf(links).forEach(Link::close);
    }

    /** Closes the open connections, and new ones until {@link #heal}. */
    public void refuse() {
        refusing = true;
        cut();
    }

    /** Holds back all bytes until {@link #heal}, as a partition does. They arrive then, even if their sender has gone. */
    public void stall() {
        requestsStalled = true;
        repliesStalled = true;
    }

    public void stallReplies() {
        repliesStalled = true;
    }

    /** Adds this much to each round trip. */
    public void delay(Duration roundTrip) {
        delayNanos = roundTrip.toNanos() / 2;
    }

    /** Lets the next request that contains {@code text} run, and cuts its connection instead of replying. */
    public void cutAfter(String text) {
        trap.set(new Trap(text, link -> link.cutAtReply = true));
    }

    /** Holds back the next request that contains {@code text}, and the rest of its connection, until {@link #heal}. */
    public void holdBack(String text) {
        trap.set(new Trap(text, link -> link.heldBack = true));
    }

    /** Breaks the connection of the next request that contains {@code text}, and delivers that request later. */
    public void cutAndDeliverLate(String text, Duration lateness) {
        trap.set(new Trap(text, link -> {
            link.latenessNanos = lateness.toNanos();
            closeQuietly(link.client);
        }));
    }

    /** Stops passing anything on the connections that have subscribed so far, and leaves them open. */
    public void silenceSubscriptions() {
        links.stream().filter(link -> link.subscribed).forEach(link -> link.heldBack = true);
    }

    /** Counts the writes from clients, from now on, that contain {@code text}. */
    public AtomicInteger count(String text) {
        return counts.computeIfAbsent(text, unused -> new AtomicInteger());
    }

    /** Tells whether a request that was to be delivered late is still on its way. */
    public boolean isDeliveringLate() {
        return links.stream().anyMatch(link -> link.latenessNanos > 0);
    }

    /** Tells whether the request that a trap waited for has come. */
    public boolean sprung() {
        return trap.get() == null;
    }

    /** Counts all that clients have sent. */
    public long bytesSent() {
        return bytesSent.get();
    }

    public int openLinks() {
        return links.size();
    }

    public void heal() {
        refusing = false;
        requestsStalled = false;
        repliesStalled = false;
        links.forEach(link -> link.heldBack = false);
    }

    @Override
    public void close() {
        closeQuietly(listener);
        cut();
    }

    private void accept(Socket client) {
        try {
            Link link = new Link(client, new Socket(InetAddress.getLoopbackAddress(), target));
            links.add(link);
            if (refusing) {
                link.close();
            } else {
                link.pump(link.client, link.server);
                link.pump(link.server, link.client);
            }
        } catch (IOException serverDown) {
            closeQuietly(client);
        }
    }

    @RequiredArgsConstructor
    private final class Link {
        final Socket client;
        final Socket server;
        volatile boolean cutAtReply;
        volatile boolean heldBack;
        volatile boolean subscribed;
        volatile long latenessNanos;

        void pump(Socket from, Socket to) throws IOException {
            to.setTcpNoDelay(true);
            BlockingQueue<Chunk> chunks = new LinkedBlockingQueue<>();
            spawn(() -> read(from, chunks));
            spawn(() -> write(to, chunks));
        }

        void close() {
            links.remove(this);
            closeQuietly(client);
            closeQuietly(server);
        }

        private void read(Socket from, BlockingQueue<Chunk> chunks) throws IOException {
            byte[] buffer = new byte[65_536];
            try {
                for (int count; (count = from.getInputStream().read(buffer)) > 0; ) {
                    bytesSent.addAndGet(from == client ? count : 0);
                    Trap armed = trap.get();
                    if (from == client && !counts.isEmpty()) {
                        String written = new String(buffer, 0, count, StandardCharsets.ISO_8859_1);
                        counts.forEach((text, seen) -> seen.addAndGet(written.contains(text) ? 1 : 0));
                    }
                    subscribed |= from == client
                            && count < 300
                            && new String(buffer, 0, count, StandardCharsets.ISO_8859_1).contains("SUBSCRIBE");
                    if (from == client
                            && armed != null
                            && new String(buffer, 0, count, StandardCharsets.ISO_8859_1).contains(armed.text())
                            && trap.compareAndSet(armed, null)) {
                        armed.action().accept(this);
                    } else if (from == server && cutAtReply) {
                        break;
                    }
                    chunks.add(new Chunk(
                            ByteBuffer.wrap(Arrays.copyOf(buffer, count)),
                            System.nanoTime() + delayNanos + latenessNanos));
                }
            } finally {
                chunks.add(new Chunk(ByteBuffer.allocate(0), System.nanoTime() + latenessNanos));
            }
        }

        private void write(Socket to, BlockingQueue<Chunk> chunks) throws InterruptedException {
            while (true) {
                Chunk chunk = chunks.take();
                while (!to.isClosed() && (heldBack || (to == server ? requestsStalled : repliesStalled))) {
                    LockSupport.parkNanos(2_000_000);
                }
                for (long wait; (wait = chunk.dueAt() - System.nanoTime()) > 0; ) {
                    LockSupport.parkNanos(wait);
                }
                if (!chunk.bytes().hasRemaining()) {
                    close();
                    return;
                }
                try {
                    to.getOutputStream().write(chunk.bytes().array());
                } catch (IOException gone) {
                    // The other direction may still have bytes to deliver; its end closes the link.
                }
            }
        }
    }

    private interface Task {
        void run() throws IOException, InterruptedException;
    }

    private static void spawn(Task task) {
        Thread thread = new Thread(
                () -> {
                    try {
                        task.run();
                    } catch (IOException | InterruptedException closed) {
                        // That is how a relay's threads end.
                    }
                },
                "relay");
        thread.setDaemon(true);
        thread.start();
    }

    private static void closeQuietly(Closeable socket) {
        try {
            socket.close();
        } catch (IOException alreadyBroken) {
            // Nothing more to do for it.
        }
    }
}
