kiln_add_test(check_test LINKS kiln::kiln SOURCES faults_test.cpp races_test.cpp)
