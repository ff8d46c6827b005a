package io.github.redislock.starter;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.redislock.testkit.PostgresServer;
import io.github.redislock.testkit.RedisServer;
import java.util.Optional;

/** The databases that the JPA and R2DBC cases run on. */
enum Database {
    H2,
    POSTGRESQL;

    private static final class Installed {
        static final Optional<PostgresServer> SERVER = PostgresServer.startIfInstalled();
    }

    /** Skips the test if it needs a PostgreSQL that is not installed. */
    String jdbcUrl() {
        return this == H2
                ? "jdbc:h2:mem:jdbc;DB_CLOSE_DELAY=-1;LOCK_TIMEOUT=30000"
                : "jdbc:postgresql://" + postgres() + "?user=postgres";
    }

    String r2dbcUrl() {
        return this == H2 ? "r2dbc:h2:mem:///r2dbc;DB_CLOSE_DELAY=-1" : "r2dbc:postgresql://postgres@" + postgres();
    }

    private static String postgres() {
        assumeTrue(
                Installed.SERVER.isPresent() || Boolean.getBoolean("postgres.required"), "PostgreSQL is not installed");
        return RedisServer.HOST + ":" + Installed.SERVER.orElseThrow().port() + "/postgres";
    }
}
