package io.github.redislock.starter;

class JpaOnPostgresTest extends JpaCases {

    JpaOnPostgresTest() {
        super(Database.POSTGRESQL);
    }
}
