package io.github.redislock.starter;

class JpaOnH2Test extends JpaCases {

    JpaOnH2Test() {
        super(Database.H2);
    }
}
