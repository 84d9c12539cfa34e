// The framework's largest templates, for the scalar T. framework.hpp declares them, and a source file defines them.

RKHSNET_EXTERN template class AddNoise<T>;
RKHSNET_EXTERN template class AvgPool1d<T>;
RKHSNET_EXTERN template class BatchNorm1d<T>;
RKHSNET_EXTERN template class Branches<T>;
RKHSNET_EXTERN template class Conv1d<T>;
RKHSNET_EXTERN template class ConvTranspose1d<T>;
RKHSNET_EXTERN template class Dense<T>;
RKHSNET_EXTERN template class Dropout<T>;
RKHSNET_EXTERN template class FftMagnitude<T>;
RKHSNET_EXTERN template class GramRow<T>;
RKHSNET_EXTERN template class LeakyRelu<T>;
RKHSNET_EXTERN template class MaxPool1d<T>;
RKHSNET_EXTERN template class RejectCommonMode<T>;
RKHSNET_EXTERN template class Relu<T>;
RKHSNET_EXTERN template class Reshape<T>;
RKHSNET_EXTERN template class RkhsBands<T>;
RKHSNET_EXTERN template class RkhsDenoiser<T>;
RKHSNET_EXTERN template class Sigmoid<T>;
RKHSNET_EXTERN template class Slice<T>;
RKHSNET_EXTERN template class Standardise<T>;
RKHSNET_EXTERN template class Statistics<T>;
RKHSNET_EXTERN template class Tanh<T>;
RKHSNET_EXTERN template class Upsample1d<T>;
RKHSNET_EXTERN template class Sequential<T>;
RKHSNET_EXTERN template class detail::Chain<T>;
RKHSNET_EXTERN template class Parameters<T>;
RKHSNET_EXTERN template class Registry<T>;
RKHSNET_EXTERN template class Optimizer<T>;
RKHSNET_EXTERN template class Adam<T>;
RKHSNET_EXTERN template class Sgd<T>;
RKHSNET_EXTERN template class Trainer<T>;
RKHSNET_EXTERN template class TensorDataset<T>;
RKHSNET_EXTERN template class StagedData<T>;
RKHSNET_EXTERN template class Rbm<T>;
RKHSNET_EXTERN template class Autoencoder<T>;
RKHSNET_EXTERN template class StackedEncoder<T>;

RKHSNET_EXTERN template Registry<T> standard_layers<T>();
RKHSNET_EXTERN template std::string summary(const Sequential<T>&);
RKHSNET_EXTERN template History fit<T>(Sequential<T>&, Optimizer<T>&, const Dataset<T>&, const Dataset<T>&,
                                       const FitOptions&, Loss<T>, FitState<T>&);
RKHSNET_EXTERN template void calibrate(Sequential<T>&, const Dataset<T>&, std::uint64_t, Index);
RKHSNET_EXTERN template TensorDataset<T> features(const Sequential<T>&, const Dataset<T>&, std::size_t, Index);
RKHSNET_EXTERN template ConfusionMatrix confusion_matrix(const Sequential<T>&, const Dataset<T>&, Index, Index);
RKHSNET_EXTERN template std::vector<double> train_rbm(Rbm<T>&, const Dataset<T>&, const RbmOptions&);
RKHSNET_EXTERN template PretrainingErrors pretrain_rbms(Sequential<T>&, const Dataset<T>&, RbmOptions);
RKHSNET_EXTERN template PretrainingErrors pretrain_autoencoders(Sequential<T>&, const Dataset<T>&, AutoencoderOptions);
RKHSNET_EXTERN template void detail::multiply(const detail::Product&, const detail::Operands<T>&, Threads&);
RKHSNET_EXTERN template void detail::correlate(const detail::Product&, const T*, const T*, T*, Threads&);
RKHSNET_EXTERN template void detail::multiply_matrices(detail::Matrix<T>, detail::Matrix<T>, T*, const T*, bool,
                                                       detail::Scratch<T>&);
