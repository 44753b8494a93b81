// Written by scripts/fit_math.py.
#include "codegen/expansions/math/constants.hpp"

namespace kiln::ir::math {

// clang-format off
constexpr MathConstants kF32Constants{
    .ln2 = {0x1.62e4p-1, 0x1.7f7d1cp-20},
    .pi = {0x1.921fb4p+1, 0x1.4442dp-23, 0x1.846988p-47},
    .twelfth = {0x1.555556p-4, -0x1.555556p-29},
    .log10e = {0x1.bcb7b2p-2, -0x1.5b235ep-27},
    .erf_limit = 4.0,
    .erfc_limit = 10.5,
    // Weighted error 2^-26.0.
    .exp = {0x1.fffffep-2, 0x1.5554aap-3, 0x1.55571p-5, 0x1.122cbep-7,
            0x1.6b80e4p-10},
    // Weighted error 2^-26.2.
    .exp2m1 = {0x1.62e43p-1, 0x1.ebfbdep-3, 0x1.c6af9ep-5, 0x1.3b2c56p-7,
               0x1.5ef4a4p-10, 0x1.427b68p-13},
    // Weighted error 2^-24.2.
    .erf = {-0x1.a0be84p+0, -0x1.d63e6p-1, -0x1.2fc39cp-3, 0x1.c8645ep-6,
            -0x1.1ec9cap-12, -0x1.dd0b0ap-10, 0x1.2243b6p-11, -0x1.f043c8p-15},
    // Weighted error 2^-22.8.
    .log = {-0x1.000058p-1, 0x1.5558ccp-2, -0x1.ff7638p-3, 0x1.97ca54p-3,
            -0x1.60b5b6p-3, 0x1.4a63b8p-3, -0x1.9cd4bap-4},
    // Weighted error 2^-36.6.
    .atanh = {0x1.999a06p-7, 0x1.244ffep-9, 0x1.e01dbp-12},
    // Weighted error 2^-27.8.
    .sin = {-0x1.555544p-3, 0x1.1106cap-7, -0x1.991e08p-13},
    // Weighted error 2^-24.8.
    .cos = {-0x1.ffffb6p-2, 0x1.553ed6p-5, -0x1.645306p-10},
    // Weighted error 2^-25.5.
    .tan = {0x1.5554ccp-2, 0x1.11318cp-3, 0x1.b50c82p-5, 0x1.93d31p-6,
            0x1.6afc7ap-9, 0x1.3a606cp-7},
    // Weighted error 2^-25.8.
    .atan = {-0x1.5554dcp-2, 0x1.9978eep-3, -0x1.230ab2p-3, 0x1.b4dffep-4,
             -0x1.355464p-4, 0x1.61f8bcp-5, -0x1.0c262ap-6, 0x1.7ec704p-9},
    // Weighted error 2^-27.6.
    .asin = {0x1.5555c8p-3, 0x1.330206p-4, 0x1.747b72p-5, 0x1.8c415ap-6,
             0x1.5959aap-5},
    // Weighted error 2^-26.0.
    .log2 = {0x1.715476p+0, -0x1.71547p-1, 0x1.ec7142p-2, -0x1.715b16p-2,
             0x1.2765dp-2, -0x1.ea8338p-3, 0x1.a5a67cp-3, -0x1.8b3638p-3,
             0x1.70f21cp-3, -0x1.95f42ap-4},
    // Weighted error 2^-27.0.
    .erfc = {0x1.03148cp-2, -0x1.8df4dp-2, 0x1.5d4088p-2, -0x1.b0fd2p-3,
             0x1.7975p-4, -0x1.86d212p-6, 0x1.6fecbp-15, 0x1.48a6c4p-9,
             -0x1.02607ep-11, -0x1.0d661ep-12},
};

constexpr MathConstants kF64Constants{
    .ln2 = {0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45},
    .pi = {0x1.921fb54442d18p+1, 0x1.1a62633145c06p-53, 0x1.c1cd129024e08p-106},
    .twelfth = {0x1.5555555555555p-4, 0x1.5555555555555p-58},
    .log10e = {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57},
    .erf_limit = 6.0,
    .erfc_limit = 27.5,
    // Weighted error 2^-55.5.
    .exp = {0x1.0000000000005p-1, 0x1.5555555555536p-3, 0x1.5555555551f4cp-5, 0x1.1111111119cd4p-7,
            0x1.6c16c17fdc571p-10, 0x1.a01a017164b8fp-13, 0x1.a019a4262a791p-16, 0x1.71de8dbdad7ap-19,
            0x1.28a559ece8513p-22, 0x1.ae6777349f05fp-26},
    // Weighted error 2^-54.7.
    .exp2m1 = {0x1.62e42fefa39efp-1, 0x1.ebfbdff82c58ep-3, 0x1.c6b08d704a1d1p-5, 0x1.3b2ab6fba519ap-7,
               0x1.5d87fe7875288p-10, 0x1.430912f758e1ap-13, 0x1.ffcbfd4430f47p-17, 0x1.62c0271b5d04bp-20,
               0x1.b5233deebea5bp-24, 0x1.e4bbd3168c5f5p-28, 0x1.ec5e59de9745bp-32, 0x1.e07ae1ea0b7dfp-36},
    // Weighted error 2^-54.7.
    .erf = {-0x1.a0be83d8d032dp+0, -0x1.d63ed74995877p-1, -0x1.2fa7eecb2c5a2p-3, 0x1.c4242d09a1608p-6,
            0x1.3c76ec4301eep-12, -0x1.40bf5402e47f4p-9, 0x1.be5cf4ba6c5ffp-11, -0x1.3928a7e1e4454p-15,
            -0x1.8647b235749dap-14, 0x1.67d7699f13e0cp-15, -0x1.4b1e8c5aa3bfdp-18, -0x1.112ebbdf0409p-18,
            0x1.4f041d46a7ec8p-19, -0x1.fd18117971e5ep-22, -0x1.b60ee86ff1a45p-23, 0x1.bcf001cf47566p-23,
            -0x1.9b5d72527dd0cp-24, 0x1.0614e67a29868p-25, -0x1.f39b464ab6772p-28, 0x1.6b10115266956p-30,
            -0x1.8f2759bb36351p-33, 0x1.427ffffef71d7p-36, -0x1.69d8915699b89p-40, 0x1.f7e7ebb66891p-45,
            -0x1.47f8e19dc8986p-50},
    // Weighted error 2^-66.0.
    .atanh = {0x1.9999999999b6cp-7, 0x1.2492492450798p-9, 0x1.c71c7238168dap-12, 0x1.745ce61b70f66p-14,
              0x1.3b1f9f67c5647p-16, 0x1.0f6f2df59b3d8p-18, 0x1.0ee16b18056fep-20},
    // Weighted error 2^-57.7.
    .sin = {-0x1.5555555555547p-3, 0x1.111111110f575p-7, -0x1.a01a019badf65p-13, 0x1.71de351f6804p-19,
            -0x1.ae5e1fe4ef8p-26, 0x1.5d7e52c3540d3p-33},
    // Weighted error 2^-53.9.
    .cos = {-0x1.fffffffffff97p-2, 0x1.555555554efd4p-5, -0x1.6c16c163ec583p-10, 0x1.a019f7f61aef5p-16,
            -0x1.27df32ccef099p-22, 0x1.1b84fbc2caf66p-29},
    // Weighted error 2^-55.7.
    .tan = {0x1.55555555554cbp-2, 0x1.111111111abfdp-3, 0x1.ba1ba1b285eccp-5, 0x1.664f4a0251e33p-6,
            0x1.226e08908b312p-7, 0x1.d6da91661233bp-9, 0x1.7d4aed21c3168p-10, 0x1.38839348e4631p-11,
            0x1.cc2e4fb710cf5p-13, 0x1.2af4589a5f3bp-13, -0x1.2418003c515dap-15, 0x1.977a040d7e378p-14,
            -0x1.9b133a26b3f91p-15, 0x1.6e9200f22575ep-16},
    // Weighted error 2^-57.6.
    .atan = {-0x1.5555555555526p-2, 0x1.99999999955b5p-3, -0x1.249249237f5c5p-3, 0x1.c71c717fd08a3p-4,
             -0x1.745d11ae879acp-4, 0x1.3b13669aff9dbp-4, -0x1.110e512d92656p-4, 0x1.e1bba6b79c28bp-5,
             -0x1.ae5e7404faf53p-5, 0x1.82dadbc2e81f9p-5, -0x1.59a409ac4ad8bp-5, 0x1.2c2e71867954dp-5,
             -0x1.e9fa4d51b6409p-6, 0x1.683d157b6b89cp-6, -0x1.c790588b09891p-7, 0x1.d7b9e7d83beccp-8,
             -0x1.7a3a5be0bfp-9, 0x1.b3fbd65f7ba4bp-11, -0x1.3f372f5e77d8cp-13, 0x1.bbef02849f8f8p-17},
    // Weighted error 2^-55.9.
    .asin = {0x1.555555555539p-3, 0x1.333333336e81p-4, 0x1.6db6db427a3e7p-5, 0x1.f1c72c3902164p-6,
             0x1.6e89f43f6115ep-6, 0x1.1c6be1b200071p-6, 0x1.c6fdc0c28e796p-7, 0x1.8ec302a2be98cp-7,
             0x1.abcf2958e9a4bp-8, 0x1.3ff4cc53666bep-6, -0x1.09d35db83cc5fp-6, 0x1.056d7e6cf106bp-5},
    // Weighted error 2^-55.5.
    .log2 = {0x1.71547652b82fep+0, -0x1.71547652b8304p-1, 0x1.ec709dc3a049p-2, -0x1.71547652b673p-2,
             0x1.2776c50ef53f6p-2, -0x1.ec709dc60c47ap-3, 0x1.a61762ab04e7p-3, -0x1.7154758ceb9e5p-3,
             0x1.484b12b457a95p-3, -0x1.2776e7388bd37p-3, 0x1.0c9ac5a0500c9p-3, -0x1.ec69cab6a3a9ap-4,
             0x1.c67e73a9c35f9p-4, -0x1.a67bd894cf296p-4, 0x1.8b387df0b69bfp-4, -0x1.6e5e8cd38129bp-4,
             0x1.4dd5e10e42149p-4, -0x1.4d6c3ec92d897p-4, 0x1.821587bee2f08p-4, -0x1.6876979ae6f6bp-4,
             0x1.3e69a5158d6b6p-5},
    // Weighted error 2^-56.5.
    .erfc = {0x1.03148b5f9261dp-2, -0x1.8df4cdbd61a94p-2, 0x1.5d40a2324c5aep-2, -0x1.b0fdddbee4708p-3,
             0x1.79703b4381fe7p-4, -0x1.86984b2e16638p-6, 0x1.23872177c0777p-14, 0x1.426c151fb4026p-9,
             -0x1.2b7898bc15f81p-11, -0x1.b58ad25fc05a6p-13, 0x1.b202ed8c546acp-14, 0x1.6ac337692971bp-16,
             -0x1.17b581f14c796p-16, -0x1.cbd87d4e9f625p-19, 0x1.69600edfa8f61p-19, 0x1.9f3cf57c05d8cp-21,
             -0x1.bc320823e46bdp-22, -0x1.9becc0cf1906ap-23, 0x1.a2c44f0bbefe4p-25, 0x1.6145521f216eep-25,
             -0x1.66cc8fd902da6p-31, -0x1.6c441b81f064p-28, -0x1.0edaf6615498ep-30},
};

constexpr std::array<std::uint64_t, 20> kTurnsPerRadian
    {0x0000000000000000, 0x28be60db9391054a, 0x7f09d5f47d4d3770, 0x36d8a5664f10e410,
     0x7f9458eaf7aef158, 0x6dc91b8e909374b8, 0x01924bba82746487, 0x3f877ac72c4a69cf,
     0xba208d7d4baed121, 0x3a671c09ad17df90, 0x4e64758e60d4ce7d, 0x272117e2ef7e4a0e,
     0xc7fe25fff7816603, 0xfbcbc462d6829b47, 0xdb4d9fb3c9f2c26d, 0xd3d18fd9a797fa8b,
     0x5d49eeb1faf97c5e, 0xcf41ce7de294a4ba, 0x9afed7ec47e35742, 0x1580cc11bf1edaea};
// clang-format on

}  // namespace kiln::ir::math
