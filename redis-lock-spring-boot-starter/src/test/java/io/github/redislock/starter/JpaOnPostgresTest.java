package io.github.redislock.starter;

import org.junit.jupiter.api.Tag;

@Tag("thorough")
class JpaOnPostgresTest extends JpaCases {

    JpaOnPostgresTest() {
        super(Database.POSTGRESQL);
    }
}
