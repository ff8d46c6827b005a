package io.github.redislock.benchmark.recovery;

import io.github.redislock.testkit.RedisServer;
import java.util.List;
import org.springframework.data.redis.connection.RedisConfiguration;

/** Servers, and something that can be done to them again and again which makes them forget locks. */
interface Fault extends AutoCloseable {

    /** Begins every key, so that on a Cluster all are in the first shard, which is the one that fails over. */
    String TAG = "{b}";

    RedisConfiguration configuration();

    /** Returns every server that a client may connect to. */
    List<RedisServer> servers();

    /** Returns once the servers are ready for the next fault. */
    void awaitReady();

    /** Causes the fault, and returns the {@link System#nanoTime} from which clients have a primary again. */
    long strike() throws InterruptedException;

    @Override
    void close();
}
